#include "transaction/worker.h"

#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include "base/process.h"
#include "transaction/execute.h"

namespace greenlight::transaction {
namespace {

void Enter(const char* kind) {
  const Fd space(open(Format("/proc/1/ns/{}", kind).c_str(), O_RDONLY | O_CLOEXEC));
  setns(space.get(), 0);  // Old kernels lack some kinds, and the pod then shares the host's anyway.
}

// Takes this process to where PID 1 is, so that the end of the pod's cgroup is not its end.
Result<> LeavePod() {
  const host::Host host("/");
  struct stat init_root{};
  const auto our_root = host.Stat("/");
  const bool same_root = stat("/proc/1/root/", &init_root) == 0 && our_root && our_root->st_dev == init_root.st_dev &&
                         our_root->st_ino == init_root.st_ino;
  Enter("cgroup");
  if (same_root) Enter("mnt");

  for (const std::string& line : Split(TRY(ReadFile("/proc/1/cgroup")), "\n")) {
    const size_t first = line.find(':');
    const size_t second = line.find(':', first + 1);
    std::string hierarchy = line.substr(first + 1, second - first - 1);
    if (hierarchy.starts_with("name=")) hierarchy.erase(0, 5);
    if (hierarchy.empty() && !host.Exists("/sys/fs/cgroup/cgroup.controllers")) hierarchy = "unified";
    const std::string path = Format("/sys/fs/cgroup/{}{}/cgroup.procs", hierarchy, line.substr(second + 1));
    const Fd members(open(path.c_str(), O_WRONLY | O_CLOEXEC));
    if (members && !WriteAll(members.get(), std::to_string(getpid()))) return FailErrno("join", path);
  }
  return {};
}

}  // namespace

Result<> StartWorker(const host::Host& host, const std::string& program) {
  if (FailedWith(Lock(host), ErrorKind::kConflict)) return {};
  TRY(OutputOf({.arguments = {kWorkerName}, .root = host.root(), .program = program}));
  return {};
}

Result<> RunWorker() {
  const host::Host host("/");
  const Fd lock = TRY(Lock(host));
  TRY(LeavePod());
  if (daemon(/*nochdir=*/0, /*noclose=*/0) != 0) return FailErrno("start", "a process");
  for (const Entry& entry : ReadJournal(host)) {
    if (!entry.IsOpen()) continue;
    HostDaemon runtime(host, entry.change.restart);
    TRY(Execute(host, entry, runtime));
  }
  return {};
}

}  // namespace greenlight::transaction
