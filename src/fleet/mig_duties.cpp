#include "fleet/mig_duties.h"

#include "api/names.h"
#include "base/log.h"
#include "fleet/node_labels.h"
#include "fleet/tenants.h"

namespace greenlight::fleet {
namespace {

// After that the change is tried anyway, and a client that is really in the way gets named.
constexpr Duration kLongestPause = 5min;

// An agent that is away asks for nothing, so that no client stays paused for it.
std::string RequestOf(const NodeState& state) {
  return state.IsReporting() ? state.resource->status.requests.mig_change.substr(0, 64) : "";
}

}  // namespace

void PlanMigLabels(const NodeState& state, StringMap& labels) {
  if (!SpecFor(labels, state.settings).mig.manage) return;
  if (!RequestOf(state).empty()) PauseClients(labels, "mig-change");
  const std::string_view config = Lookup(labels, api::kMigConfigLabel);
  if (config.empty()) {
    labels.erase(api::kMigStateLabel);
    return;
  }
  if (!state.IsReporting() && labels.contains(api::kMigStateLabel) && state.resource != nullptr &&
      state.resource->status.mig.config == config)
    return;
  const api::MigStatus status = state.IsReporting() ? state.resource->status.mig : api::MigStatus();
  const bool is_news = status.config == config && Contains(Strings{"success", "failed", "rebooting"}, status.state);
  labels[api::kMigStateLabel] = is_news ? status.state : "pending";
}

Result<std::string> MigDuties::Tend(const NodeState& state) {
  const std::string& node = state.node.name;
  std::string request = RequestOf(state);
  const Steady::time_point since = [&] {
    const std::scoped_lock lock(mutex_);
    if (request.empty()) waiting_since_.erase(node);
    return request.empty() ? Steady::now() : waiting_since_.try_emplace(node, Steady::now()).first->second;
  }();
  const bool evicts =
      state.IsReporting() && state.settings.node.mig.evict && !state.resource->status.mig.blocking_pods.empty();
  const bool is_granted = request.empty() || request == state.resource->spec.grants.mig_change;
  if (is_granted && !evicts) return request;

  const api::GpuNodeStatus& status = state.resource->status;
  const Tenants tenants = TRY(ListTenants(cluster_.client, node, status.resources));
  for (const Tenant& tenant : tenants) {
    // The names come from the node, so only its own GPU pods can be meant.
    if (!evicts || !tenant.uses_gpu || tenant.is_fixture || !Contains(status.mig.blocking_pods, tenant.Name()))
      continue;
    if (const Result<> evicted = Evict(cluster_.client, tenant); !evicted) LogWarning("{}", evicted.error().message);
  }
  const bool waits =
      !is_granted && std::ranges::any_of(tenants, &Tenant::is_client) && Steady::now() < since + kLongestPause;
  if (waits || evicts) cluster_.node_queue.Add(node, waits ? 1s : 5s);
  return waits ? "" : request;
}

}  // namespace greenlight::fleet
