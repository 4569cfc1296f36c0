#include "installer/attempt.h"

#include "base/json_fields.h"
#include "installer/user_files.h"

namespace greenlight::installer {
namespace {

using driver::Phase;

FailureMemory MemoryFor(const Job& job, const UserFiles& files) {
  return {job.host, job.role, job.report().digest + Serialize(ToJson(files.contents))};
}

// RDMA is an extra: its failure is remembered so that the next attempt does without.
bool BarsRetry(const Job& job, const Finding& failure) {
  return job.role != driver::kDriverRole || failure.reason != reason::kPeermemLoadFailed;
}

}  // namespace

Result<FailureMemory> AwaitTurn(Job& job, const std::function<Findings()>& gate, Findings& warnings) {
  UserFiles files;
  const auto is_open = [&] {
    files = ReadUserFiles(job.image);
    const std::optional<Finding> failure = MemoryFor(job, files).Recall();
    warnings = failure && BarsRetry(job, *failure) ? Findings{*failure} : files.missing;
    if (warnings.empty()) warnings = gate();
    if (std::ranges::count(warnings, Severity::kWarning, &Finding::severity) == std::ssize(warnings)) return true;
    job.Report(HasError(warnings) ? Phase::kFailed : Phase::kWaiting, warnings);
    return false;
  };
  if (!job.WaitUntil(is_open, 1s)) return Fail(ErrorKind::kStopped, "stopped");
  TRY(PlaceUserFiles(job.image, files));
  TRY(BorrowFromHost(job.host, job.image));
  return MemoryFor(job, files);
}

Phase Follow(Job& job, Script& script, const std::function<bool()>& done, const Findings& warnings) {
  Phase phase = Phase::kPreparing;
  while (!script.status() && !job.stop.stop_requested() && !done()) {
    job.Report(phase, warnings);
    const size_t fresh = script.Pump(100ms).size();
    const std::string_view log = script.log();
    phase = Advance(phase, log.substr(log.size() - std::min(log.size(), fresh + 100)));  // A line may come in pieces.
  }
  return phase;
}

Result<> GiveUp(Job& job, const Failure& failure, const FailureMemory& memory) {
  memory.Keep(failure);
  if (BarsRetry(job, failure.finding)) {
    job.Report(Phase::kFailed, {failure.finding});
    if (!job.WaitUntil([&] { return !MemoryFor(job, ReadUserFiles(job.image)).Recall(); }, 1s)) return {};
  }
  return Fail(ErrorKind::kExpired, "ending, so that the next attempt has a fresh container");
}

}  // namespace greenlight::installer
