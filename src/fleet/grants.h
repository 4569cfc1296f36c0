#pragma once

#include "base/text.h"

namespace greenlight::fleet {

struct RestartRequest {
  std::string node;
  std::string token;
  bool granted = false;
  bool control_plane = false;
  bool reachable = true;  // A grant to a node whose agent is away would hold a place for nothing.
};

// The token that each node may act on. A grant lasts until its agent stops asking, so a runtime that never comes back
// keeps its place and the damage stays within the budget. Until one restart has gone well, the budget is one.
StringMap PlanGrants(std::vector<RestartRequest> requests, int budget, bool canary_passed);

}  // namespace greenlight::fleet
