#include "fleet/permissions.h"

#include "fleet/grants.h"

namespace greenlight::fleet {
namespace {

bool IsControlPlane(const NodeView& node) {
  return node.labels.contains("node-role.kubernetes.io/control-plane") ||
         node.labels.contains("node-role.kubernetes.io/master");
}

StringMap GrantRestarts(const Cluster& cluster, const api::Settings& settings, const StringMap& before) {
  const auto resources = cluster.gpu_nodes.All();
  std::vector<RestartRequest> requests;
  bool canary_passed = false;
  cluster.ReadVerdicts([&](const NodeVerdicts& verdicts) {
    for (const auto& resource : resources) {
      const std::string& name = resource->name;
      const api::Disruptions& asked = resource->status.requests;
      const bool reboots = asked.runtime_restart.empty() && settings.node.mig.reboot;
      const std::string token = (reboots ? asked.reboot : asked.runtime_restart).substr(0, 64);
      canary_passed |= resource->status.runtime.survived_restart;
      const auto node = token.empty() ? nullptr : cluster.nodes.Get(name);
      if (!node) continue;
      // A grant that we have just given may not be in the spec yet, and a predecessor's is only there.
      const bool granted = before.contains(name) || !resource->spec.grants.runtime_restart.empty() ||
                           !resource->spec.grants.reboot.empty();
      requests.push_back(
          {name, token, granted, IsControlPlane(*node), verdicts.contains(name) && verdicts.at(name).reporting});
    }
  });
  return PlanGrants(std::move(requests), api::ResolveBudget(settings.own.restart_budget, resources.size()).value_or(1),
                    canary_passed);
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
