#include "transaction/worker.h"

#include <unistd.h>

#include "base/process.h"
#include "host/leave_pod.h"
#include "transaction/execute.h"

namespace greenlight::transaction {
Result<> StartWorker(const host::Host& host, const std::string& program) {
  if (FailedWith(Lock(host), ErrorKind::kConflict)) return {};
  TRY(OutputOf({.arguments = {kWorkerName}, .root = host.root(), .program = program}));
  return {};
}

Result<> RunWorker() {
  const host::Host host("/");
  const Fd lock = TRY(Lock(host));
  TRY(host::LeavePod());
  if (daemon(/*nochdir=*/0, /*noclose=*/0) != 0) return FailErrno("start", "a process");
  for (const Entry& entry : ReadJournal(host)) {
    if (!entry.IsOpen()) continue;
    HostDaemon runtime(host, entry.change.restart);
    TRY(Execute(host, entry, runtime));
  }
  return {};
}

}  // namespace greenlight::transaction
