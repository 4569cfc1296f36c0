#pragma once

#include "fleet/cluster.h"
#include "fleet/node_health.h"

namespace greenlight::fleet {

// The condition that is true while a GPU has a fault of its hardware, as remediation tools expect it.
api::Condition HardwareCondition(const std::string& type, const api::GpuNodeStatus& status);

// Keeps our two conditions on a Node, and tells of each new finding in an event. Several threads may run it, on
// different nodes.
class NodeConditions {
 public:
  explicit NodeConditions(Cluster& cluster) : cluster_(cluster) {}

  Result<> SetReady(const NodeView& node, const std::optional<Finding>& blocker);
  Result<> Report(const NodeState& state, const std::optional<Finding>& blocker);
  // `resource` may be null.
  Result<> Remove(const NodeView& node, const api::GpuNode* resource);
  void Forget(const std::string& node);

 private:
  Result<> Set(const NodeView& node, const api::Condition& wanted);
  Result<> Drop(const NodeView& node, const std::string& type);
  Result<> Patch(const NodeView& node, Json condition);
  void TellFindings(const NodeState& state, const std::optional<Finding>& blocker);

  Cluster& cluster_;
  std::mutex mutex_;
  StringMap told_;  // Fingerprints of each node's findings.
};

}  // namespace greenlight::fleet
