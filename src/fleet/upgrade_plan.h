#pragma once

#include "fleet/driver_plan.h"
#include "fleet/node_health.h"
#include "fleet/tenants.h"
#include "rollout/turns.h"

// Between the cluster's objects and the rollout's decisions.
namespace greenlight::fleet {

struct UpgradeInput {
  const NodeState& state;
  const DriverPlan& driver;
  const std::optional<Finding>& blocker;
  const rollout::Turns& turns;
  const DriverSituation& labelled;
  const PodView* driver_pod = nullptr;
  const PodView* check_pod = nullptr;
  WallTime now;
};

// What a check pod must have been made for, to count.
std::string CheckPurpose(const rollout::Record& record);
// All but the obstacles.
rollout::Situation SituationOf(const UpgradeInput& input);
// As the Node is, not as it is planned to be.
rollout::Member MemberOf(const UpgradeInput& input, const rollout::Situation& situation, const std::string& waiting);

// Leaves in `tenants` those that the state waits for.
rollout::Obstacles FindObstacles(rollout::State state, const api::UpgradePolicy& policy, Tenants& tenants);

std::optional<Finding> UpgradeFinding(const std::string& node, const rollout::Record& record,
                                      const std::string& waiting);

// Adds the record, the cordon and upstream's annotations to a merge patch of the node.
void AnnotateUpgrade(const NodeView& node, const rollout::Step& step, bool automatic, Json& patch);

}  // namespace greenlight::fleet
