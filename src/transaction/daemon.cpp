#include "transaction/daemon.h"

#include <csignal>
#include <thread>

#include "base/process.h"
#include "host/processes.h"
#include "host/systemd.h"
#include "host/unix_socket.h"

namespace greenlight::transaction {

HostDaemon::HostDaemon(const host::Host& host, Restart restart)
    : host_(host), restart_(std::move(restart)), known_(FindProcess()) {}

pid_t HostDaemon::FindProcess() const {
  const pid_t listener = host::ListenerOf(host_, restart_.socket).value_or(0);
  if (listener != 1) return listener;
  // systemd made the socket. With two such processes, a guess could signal the wrong one.
  const std::vector<host::Process> found = host::FindProcesses(host_, {cri::ProgramOf(restart_.runtime)});
  return found.size() == 1 ? found[0].pid : 0;
}

Result<std::string> HostDaemon::Systemctl(Strings arguments) const {
  return host::Systemctl(host_, std::move(arguments), restart_.service);
}

Result<> HostDaemon::CheckRestart() {
  if (restart_.method == Method::kNone) return {};
  if (known_ == 0) return Fail(ErrorKind::kDenied, "the process behind {} cannot be found", restart_.socket);
  if (restart_.service.empty() || restart_.method == Method::kReload || restart_.method == Method::kWatch) return {};
  const Strings properties = Split(TRY(Systemctl({"show", "--property=KillMode", "--property=Restart"})), "\n");
  if (!Contains(properties, "KillMode=process") && !Contains(properties, "KillMode=none")) {
    return Fail(ErrorKind::kDenied, "{} lacks KillMode=process, so a restart would end every container",
                restart_.service);
  }
  if (restart_.method == Method::kSignal && !Contains(properties, "Restart=always")) {
    return Fail(ErrorKind::kDenied, "{} lacks Restart=always, so it would not come back after a signal",
                restart_.service);
  }
  return {};
}

Result<> HostDaemon::CheckConfig(const std::string& path) {
  // The binary that is running, with its own environment: the one in PATH may be another, and a snap has its own
  // libraries. k3s's is many programs in one, and goes by the name.
  const std::string environment = host_.ReadFile(Format("/proc/{}/environ", known_)).value_or("");
  Strings variables = Split(environment, std::string_view("\0", 1));
  std::erase_if(variables, [](const std::string& each) { return each.starts_with("NOTIFY_SOCKET="); });
  TRY(OutputOf({.arguments = {"containerd", "--config", path, "config", "dump"},
                .environment = variables,
                .root = host_.root(),
                .program = Format("/proc/{}/exe", known_)}));
  return {};
}

Result<cri::Live> HostDaemon::Ask() { return cri::AskLive(host_, restart_.runtime, restart_.socket); }

Result<> HostDaemon::Prompt() const {
  if (restart_.method == Method::kWatch) return {};
  if (restart_.method == Method::kSystemd) {
    std::ignore = Systemctl({"reset-failed"});  // After a crash loop, systemd refuses to start it.
    TRY(Systemctl({"--no-block", "restart"}));
    return {};
  }
  // One that is not there is being started again by its supervisor.
  const pid_t pid = FindProcess();
  if (pid > 1 && kill(pid, restart_.method == Method::kReload ? SIGHUP : SIGTERM) != 0) {
    return FailErrno("signal", cri::ProgramOf(restart_.runtime));
  }
  return {};
}

Result<cri::Live> HostDaemon::Load(const cri::Goal& goal) {
  TRY(Prompt());
  const bool reloads = restart_.method == Method::kReload;
  for (const auto deadline = Steady::now() + 1s * restart_.deadline_seconds; Steady::now() < deadline;) {
    std::this_thread::sleep_for(100ms);
    const pid_t pid = FindProcess();
    if (pid == 0 || (pid == known_ && !reloads)) continue;
    Result<cri::Live> live = Ask();
    // A new process has said its last word once it answers, be it that it has no CRI.
    if (reloads ? live && goal.IsMetBy(*live) : live || FailedWith(live, ErrorKind::kUnsupported)) {
      known_ = pid;
      return live;
    }
  }
  return Ask();
}

}  // namespace greenlight::transaction
