#pragma once

#include "fleet/cluster.h"
#include "fleet/upgrade_plan.h"

namespace greenlight::fleet {

struct UpgradeOutcome {
  rollout::Step step;
  std::optional<rollout::Member> member;
  bool automatic = false;
};

// Takes one node's next step in its driver's upgrade: it checks and evicts, and plans the node's labels and spec.
Result<UpgradeOutcome> TendUpgrade(Cluster& cluster, const Directions& directions, const NodeState& state,
                                   const std::optional<Finding>& blocker, const DriverSituation& labelled,
                                   DriverPlan& driver, StringMap& labels);

}  // namespace greenlight::fleet
