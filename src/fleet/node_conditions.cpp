#include "fleet/node_conditions.h"

#include "api/names.h"
#include "base/json_fields.h"
#include "finding/catalogue.h"

namespace greenlight::fleet {
namespace {

constexpr size_t kMostFindingsTold = 16;

bool IsHardwareFault(const Finding& finding) {
  constexpr std::string_view kReasons[] = {
      reason::kGpuFallenOffBus, reason::kGpuMissing,  reason::kGpuNotResponding,  reason::kGpuMemoryError,
      reason::kGpuLinkDown,     reason::kGpuXidError, reason::kGpuNotInitialized, reason::kCudaCheckFailed};
  return finding.severity == Severity::kError && Contains(kReasons, finding.reason);
}

}  // namespace

api::Condition HardwareCondition(const std::string& type, const api::GpuNodeStatus& status) {
  const auto fault = std::ranges::find_if(status.findings, IsHardwareFault);
  if (fault == status.findings.end()) return api::MakeCondition(type, false, "NoFault", "no GPU has a known fault");
  return api::MakeCondition(type, true, fault->reason, Summarize(*fault));
}

Result<> NodeConditions::SetReady(const NodeView& node, const std::optional<Finding>& blocker) {
  const api::Condition wanted = api::MakeCondition(api::kNodeCondition, !blocker, blocker ? blocker->reason : "Ready",
                                                   blocker ? Summarize(*blocker) : "GPU pods can run");
  TRY(Set(node, wanted));
  if (wanted.reason != node.GpuReady().reason && (!blocker || blocker->severity != Severity::kInfo)) {
    cluster_.events.Record(node.Reference(), blocker ? kube::EventType::kWarning : kube::EventType::kNormal,
                           blocker ? blocker->reason : api::kNodeCondition, wanted.message);
  }
  return {};
}

Result<> NodeConditions::Report(const NodeState& state, const std::optional<Finding>& blocker) {
  TRY(SetReady(state.node, blocker));
  TellFindings(state, blocker);
  const std::string& type = state.settings.node.health.condition;
  if (state.resource != nullptr && state.resource->spec.health.condition != type)
    TRY(Drop(state.node, state.resource->spec.health.condition));
  // While the agent is away, its last word stands.
  return state.IsReporting() ? Set(state.node, HardwareCondition(type, state.resource->status)) : Result<>();
}

// What a new operator finds on a node has been told by the one before.
void NodeConditions::TellFindings(const NodeState& state, const std::optional<Finding>& blocker) {
  Findings findings = state.resource == nullptr ? Findings() : state.resource->status.findings;
  std::erase_if(findings,
                [](const Finding& each) { return each.severity == Severity::kInfo || !IsKnownReason(each.reason); });
  findings.resize(std::min(findings.size(), kMostFindingsTold));
  std::string now;
  for (const Finding& finding : findings) now += Fingerprint(finding.reason + finding.cause);
  const std::string before = [&] {
    const std::scoped_lock lock(mutex_);
    return std::exchange(told_.try_emplace(state.node.name, now).first->second, now);
  }();
  for (const Finding& finding : findings) {
    if (before.contains(Fingerprint(finding.reason + finding.cause)) || finding == blocker) continue;
    cluster_.events.Record(state.node.Reference(), kube::EventType::kWarning, finding.reason, Summarize(finding));
  }
}

Result<> NodeConditions::Remove(const NodeView& node, const api::GpuNode* resource) {
  if (resource != nullptr) TRY(Drop(node, resource->spec.health.condition));
  return Drop(node, api::kNodeCondition);
}

void NodeConditions::Forget(const std::string& node) {
  const std::scoped_lock lock(mutex_);
  told_.erase(node);
}

Result<> NodeConditions::Set(const NodeView& node, const api::Condition& wanted) {
  api::Conditions stamped = {wanted};
  api::Stamp(stamped, node.conditions, FormatTime(WallClock::now()));
  return Contains(node.conditions, stamped[0]) ? Result<>() : Patch(node, ToJson(stamped[0]));
}

Result<> NodeConditions::Drop(const NodeView& node, const std::string& type) {
  if (api::FindCondition(node.conditions, type).type.empty()) return {};
  return Patch(node, JsonObject{{"type", type}, {"$patch", "delete"}});
}

Result<> NodeConditions::Patch(const NodeView& node, Json condition) {
  Json patch;
  Append(Make(patch, "status", "conditions"), std::move(condition));
  cluster_.nodes.Wrote(TRY(
      cluster_.client.Patch(kube::Nodes(), node.name, kube::PatchType::kStrategic, patch, {.subresource = "status"})));
  return {};
}

}  // namespace greenlight::fleet
