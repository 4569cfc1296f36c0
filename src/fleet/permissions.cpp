#include "fleet/permissions.h"

#include "fleet/grants.h"

namespace greenlight::fleet {
namespace {

StringMap GrantRestarts(const Cluster& cluster, const api::Settings& settings, const StringMap& before) {
  const Petitions petitions = cluster.petitions();
  std::vector<RestartRequest> requests;
  cluster.ReadVerdicts([&](const NodeVerdicts& verdicts) {
    for (const auto& [name, petition] : petitions.by_node) {
      const bool reboots = petition.asked.runtime_restart.empty() && settings.node.mig.reboot;
      const std::string token = (reboots ? petition.asked.reboot : petition.asked.runtime_restart).substr(0, 64);
      if (token.empty()) continue;
      // A grant that we have just given may not be in the spec yet, and a predecessor's is only there.
      const bool granted = before.contains(name) || petition.granted;
      if (const auto verdict = verdicts.find(name); verdict != verdicts.end()) {
        requests.push_back({name, token, granted, verdict->second.control_plane, verdict->second.reporting});
      } else if (const auto node = granted ? cluster.nodes.Get(name) : nullptr) {
        requests.push_back({name, token, granted, node->IsControlPlane(), false});
      }
    }
  });
  const int budget = api::ResolveBudget(settings.own.restart_budget, cluster.gpu_nodes.Size()).value_or(1);
  return PlanGrants(std::move(requests), budget, petitions.any_survived_restart);
}

StringMap GrantHandovers(const NodeVerdicts& verdicts, const api::Settings& settings, const StringMap& before) {
  std::vector<RestartRequest> requests;
  size_t gpu_nodes = 0;
  for (const auto& [name, verdict] : verdicts) {
    gpu_nodes += verdict.has_gpu ? 1 : 0;
    if (verdict.handover != HandoverNeed::kNone)
      requests.push_back({name, "", verdict.handover == HandoverNeed::kUnderWay || before.contains(name)});
  }
  return PlanGrants(std::move(requests), api::ResolveBudget(settings.pods.max_unavailable, gpu_nodes).value_or(1),
                    /*canary_passed=*/true);
}

}  // namespace

void GrantPermissions(const Cluster& cluster, Directions& next) {
  const auto before = cluster.directions();
  const api::Settings& settings = next.intent->settings;
  next.restart_grants = GrantRestarts(cluster, settings, before->restart_grants);
  next.turns = before->turns;
  next.handovers = before->handovers;
  cluster.ReadAllVerdicts([&](const NodeVerdicts& verdicts) {
    rollout::Members members;
    for (const auto& [name, verdict] : verdicts) {
      if (verdict.upgrade) members.emplace_back(name, &*verdict.upgrade);
    }
    next.turns = rollout::PlanTurns(members, before->turns);
    next.handovers = GrantHandovers(verdicts, settings, before->handovers);
  });
}

}  // namespace greenlight::fleet
