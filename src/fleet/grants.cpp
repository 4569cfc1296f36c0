#include "fleet/grants.h"

#include <utility>

namespace greenlight::fleet {

StringMap PlanGrants(std::vector<RestartRequest> requests, int budget, bool canary_passed) {
  // Those under way first; then workers, so that the canary is not a control-plane node.
  std::ranges::stable_sort(requests, {},
                           [](const RestartRequest& each) { return std::pair(!each.granted, each.control_plane); });
  StringMap grants;
  bool control_plane_busy = false;
  for (const RestartRequest& request : requests) {
    const bool room =
        std::cmp_less(grants.size(), canary_passed ? budget : 1) && !(request.control_plane && control_plane_busy);
    if (!request.granted && !(room && request.reachable)) continue;
    grants[request.node] = request.token;
    control_plane_busy |= request.control_plane;
  }
  return grants;
}

}  // namespace greenlight::fleet
