#include "runtime/transaction.h"

#include <csignal>
#include <thread>

#include "base/json_fields.h"
#include "base/log.h"
#include "base/process.h"
#include "host/records.h"
#include "host/unix_socket.h"

namespace greenlight::runtime {
namespace {

constexpr char kJournal[] = "runtime-edits";
constexpr Duration kRestartDeadline = 60s;

enum class Outcome : std::uint8_t { kPending, kSucceeded, kFailed };
constexpr auto Names(Outcome /*tag*/) { return std::to_array<std::string_view>({"Pending", "Succeeded", "Failed"}); }

struct Entry {
  std::string path;
  std::optional<std::string> before;
  std::string after;
  Outcome outcome = Outcome::kPending;
  std::optional<Finding> failure;

  static void Fields(auto& self, auto field) {
    field("path", self.path);
    field("before", self.before);
    field("after", self.after);
    field("outcome", self.outcome);
    field("failure", self.failure);
  }
};

std::string RecordName(std::string_view token) { return Format("{}/{}.json", kJournal, token); }

Finding Failure(const char* code, std::string cause, const Error& error, const Change& change) {
  return {
      .reason = code,
      .severity = Severity::kWarning,
      .cause = std::move(cause),
      .evidence = {error.message},
      .fix = Format("check {} and containerd's log. It is tried again when that file changes, or when {} is deleted",
                    change.edit.before.path, JoinPath(host::kRecordsFolder, RecordName(change.token))),
  };
}

Result<> Check(const host::Host& host, const Change& change, Daemon& daemon) {
  // Beside the real one, so that relative imports resolve; under a name that no *.toml pattern picks up.
  const std::string& path = change.edit.before.path;
  const std::string trial = JoinPath(DirName(path), ".greenlight-trial");
  TRY(host.WriteFile(trial, change.edit.content, 0600));
  Result<> checked = daemon.CheckConfig(trial);
  std::ignore = host.Remove(trial);
  // If it refuses the present file too, which it is running on, the check says nothing about our edit.
  if (!checked && change.edit.before.content && !daemon.CheckConfig(path)) return {};
  return checked;
}

std::optional<Finding> Apply(const host::Host& host, const Change& change, const Entry& entry, Daemon& daemon) {
  if (const Result<> written = host.WriteFile(entry.path, entry.after); !written) {
    return Failure(reason::kHostChangeFailed, "containerd's configuration cannot be written", written.error(), change);
  }
  LogInfo("restarting containerd to load {}", entry.path);
  const Result<Live> live = daemon.Restart();
  if (live && IsSatisfied(*live, change.wanted)) return std::nullopt;

  const Result<> restored = entry.before ? host.WriteFile(entry.path, *entry.before) : host.Remove(entry.path);
  if (!restored) {
    return Failure(reason::kHostChangeFailed, "a failed edit of containerd's configuration cannot be undone",
                   restored.error(), change);
  }
  if (live) {  // It ignored the file, so another restart would change nothing.
    return Failure(reason::kRuntimeConfigNotLoaded, "containerd restarted without loading the edit, which was undone",
                   {.message = Format("CRI shows no effect of {}", entry.path)}, change);
  }
  if (const Result<Live> back = daemon.Restart(); !back) LogWarning("after undoing the edit: {}", back.error().message);
  return Failure(reason::kRuntimeConfigInvalid, "containerd did not come back with the edit, which was undone",
                 live.error(), change);
}

}  // namespace

Result<> SupervisedDaemon::CheckConfig(const std::string& path) {
  // The binary that is running: the one in PATH may be another.
  const std::string binary = host_.ReadLink(Format("/proc/{}/exe", TRY(host::ListenerOf(host_, socket_))));
  TRY(OutputOf({.arguments = {binary.substr(0, binary.find(" (deleted)")), "--config", path, "config", "dump"},
                .root = host_.root()}));
  return {};
}

Result<Live> SupervisedDaemon::Restart() {
  const Result<pid_t> old = host::ListenerOf(host_, socket_);
  if (old == 0) return Fail(ErrorKind::kDenied, "containerd's process is not visible; the agent needs hostPID");
  if (old && kill(*old, SIGTERM) != 0) return FailErrno("signal", "containerd");

  Result<Live> live = Fail(ErrorKind::kTimeout, "no new process listens on {}", socket_);
  for (const auto deadline = Steady::now() + kRestartDeadline; !live && Steady::now() < deadline;) {
    std::this_thread::sleep_for(100ms);
    if (const Result<pid_t> now = host::ListenerOf(host_, socket_); now && now != old) live = AskLive(host_, socket_);
  }
  return live;
}

Result<> Execute(const host::Host& host, const Change& change, Daemon& daemon) {
  const ConfigFile& file = change.edit.before;
  const std::string record = RecordName(change.token);
  Entry entry{.path = file.path, .before = file.content, .after = change.edit.content};
  // An agent that died after writing left the file edited. Only the journal has the bytes from before.
  if (const Result<Json> earlier = host::ReadRecord(host, record); earlier && file.content == entry.after) {
    entry.before = FromJson<Entry>(*earlier).before;
  }

  if (const Result<> checked = Check(host, change, daemon); !checked) {
    const bool read_only = checked.error().kind == ErrorKind::kDenied;
    entry.failure =
        Failure(read_only ? reason::kHostChangeFailed : reason::kRuntimeConfigInvalid,
                "the edit of containerd's configuration failed its trial, so it was not made", checked.error(), change);
  } else {
    if (host.ReadFile(file.path).value_or("") != file.content.value_or("")) return {};  // The next plan starts afresh.
    TRY(host::WriteRecord(host, record, ToJson(entry)));
    entry.failure = Apply(host, change, entry, daemon);
  }
  entry.outcome = entry.failure ? Outcome::kFailed : Outcome::kSucceeded;
  return host::WriteRecord(host, record, ToJson(entry));
}

History ReadHistory(const host::Host& host) {
  History history;
  for (const std::string& path : host.Glob(JoinPath(host::kRecordsFolder, RecordName("*")))) {
    const std::string_view name = BaseName(path);
    const std::string token(name.substr(0, name.find('.')));
    const auto entry = FromJson<Entry>(host::ReadRecord(host, RecordName(token)).value_or(Json()));
    if (entry.failure) history.failures[token] = *entry.failure;
    history.any_succeeded |= entry.outcome == Outcome::kSucceeded;
  }
  return history;
}

}  // namespace greenlight::runtime
