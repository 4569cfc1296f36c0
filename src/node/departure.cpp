#include "node/departure.h"

#include "host/records.h"
#include "node/host_files.h"
#include "transaction/revert.h"

namespace greenlight::node {

std::optional<api::GpuNodeStatus> Depart(const host::Host& host) {
  const Result<Fd> lock = transaction::Lock(host);
  if (FailedWith(lock, ErrorKind::kConflict)) return std::nullopt;
  Strings left = transaction::RevertAll(host, transaction::ReadJournal(host));
  const auto note = [&](const Result<>& result) {
    if (!result) left.push_back(result.error().message);
  };
  if (left.empty()) note(host.RemoveTree(host::kRecordsFolder));  // Else the journal shows what to undo by hand.
  note(WriteValidations(host, {}, {}));
  api::GpuNodeStatus status{.removed = true};
  if (!left.empty())
    status.findings.push_back(
        {.reason = reason::kRemovalIncomplete, .cause = "some of our changes had to stay", .evidence = left});
  return status;
}

}  // namespace greenlight::node
