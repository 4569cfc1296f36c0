#pragma once

#include "fleet/cluster.h"
#include "fleet/node_health.h"

namespace greenlight::fleet {

// Sets the label nvidia.com/mig.config.state, and pauses the node's GPU clients while its agent asks to change a
// layout.
void PlanMigLabels(const NodeState& state, StringMap& labels);

// What a node's MIG change needs of the cluster. Several threads may run it, on different nodes.
class MigDuties {
 public:
  explicit MigDuties(Cluster& cluster) : cluster_(cluster) {}

  // Evicts where that is allowed. Returns the agent's request once the clients have gone, and else "".
  Result<std::string> Tend(const NodeState& state);

 private:
  Cluster& cluster_;
  std::mutex mutex_;
  std::map<std::string, Steady::time_point> waiting_since_;
};

}  // namespace greenlight::fleet
