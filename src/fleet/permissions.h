#pragma once

#include "fleet/cluster.h"

namespace greenlight::fleet {

// Shares out, within the policy's budgets, what disturbs a node: restarts of its runtime, new agents and new drivers.
// `next` has its intent.
void GrantPermissions(const Cluster& cluster, Directions& next);

}  // namespace greenlight::fleet
