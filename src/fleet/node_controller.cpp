#include "fleet/node_controller.h"

#include "api/names.h"
#include "base/json_fields.h"
#include "fleet/driver_health.h"
#include "fleet/driver_manifest.h"
#include "fleet/monitoring.h"
#include "fleet/node_labels.h"
#include "fleet/proof.h"
#include "fleet/upgrade_duties.h"

namespace greenlight::fleet {
namespace {

// As the node is, and as it is about to be.
Strings DriversOf(const NodeView& node, const StringMap& labels, const rollout::Record& upgrade) {
  std::set<std::string_view> ids = {Lookup(node.labels, api::kDriverLabel),
                                    Lookup(labels, api::kDriverLabel),
                                    node.upgrade.from,
                                    node.upgrade.to,
                                    upgrade.from,
                                    upgrade.to};
  ids.erase("");
  return {ids.begin(), ids.end()};
}

}  // namespace

Result<> NodeController::Reconcile(const std::string& name) {
  const auto directions = cluster_.directions();
  const auto [node, version] = cluster_.nodes.GetWithVersion(name);
  if (!node) {
    cluster_.SetVerdict(name, std::nullopt);
    TRY(scouts_.Forget(name));
    return Release(name);
  }
  if (!directions->intent) {
    if (!directions->policy_missing || node->GpuReady().type.empty()) return {};
    return conditions_.SetReady(*node, Finding{.reason = reason::kNoClusterPolicy,
                                               .cause = "there is no ClusterPolicy, so no agent runs",
                                               .fix = "install the chart again, or create a ClusterPolicy"});
  }
  const Intent& intent = *directions->intent;
  const auto resource = cluster_.gpu_nodes.Get(name);
  const auto agent = cluster_.PodOn(name, "agent");
  const NodeState state{*node, resource.get(), agent.get(), intent.settings, intent.name_space, directions->admission};

  const Survey survey = TRY(scouts_.Advance(*node, intent));
  const bool has_reported = resource && !resource->status.conditions.empty();
  LabelPlan plan = PlanLabels(*node, intent.settings,
                              {survey.discovered, survey.pending, has_reported ? &resource->status.labels : nullptr});
  const HandoverStep handover = plan.runs_agent ? TRY(HandOver(state, *directions, plan.labels)) : HandoverStep();
  std::optional<Finding> blocker = plan.runs_agent ? FindBlocker(state) : survey.finding;
  if (handover.blocker) blocker = handover.blocker;
  const std::string_view driver_id = Lookup(node->labels, api::kDriverLabel);
  const auto set = cluster_.DriverSet(driver_id);
  const DriverSituation labelled{*node, resource.get(), intent,
                                 driver_id == kTheirDriver ? !directions->remains.drivers.empty() : set != nullptr,
                                 set ? DigestIn(*set) : ""};
  DriverPlan driver = PlanDriver(labelled, plan.runs_agent, plan.labels);
  TRY(TendDriverPod(state, plan.labels, driver));
  const UpgradeOutcome upgrade = TRY(TendUpgrade(cluster_, *directions, state, blocker, labelled, driver, plan.labels));
  driver.spec.handover = PlanTheirDriver(directions->remains, upgrade.step.record, plan.labels);
  const bool driver_ready =
      state.IsReporting() && api::FindCondition(resource->status.conditions, "DriverReady").IsTrue();
  cluster_.SetVerdict(name, NodeVerdict{plan.has_gpu, state.IsReporting(), blocker, driver.recipe, driver.pools,
                                        driver_ready, upgrade.member, handover.need, node->IsControlPlane(),
                                        DriversOf(*node, plan.labels, upgrade.step.record)});

  if (plan.runs_agent) PlanMigLabels(state, plan.labels);
  plan.labels.erase(kDcgmLabel);
  if (intent.settings.monitoring.nvidia_exporter && plan.runs_agent && resource &&
      resource->status.boot_id == node->boot_id &&
      api::FindCondition(resource->status.conditions, "RuntimeReady").IsTrue()) {
    plan.labels[kDcgmLabel] = "true";
  }

  const bool settled = plan.runs_agent ? !blocker : !survey.pending;
  Json patch = NodePatch(*node, plan, survey.discovered, settled);
  Annotate(*node, driver, patch);
  AnnotateUpgrade(*node, upgrade.step, upgrade.automatic, patch);
  AnnotateHandover(*node, handover, patch);
  if (!patch.is_null()) {
    Make(patch, "metadata", "resourceVersion") = std::to_string(version);  // Never over a label or taint set just now.
    cluster_.nodes.Wrote(TRY(cluster_.client.Patch(kube::Nodes(), name, kube::PatchType::kMerge, patch)));
  }
  if (upgrade.step.record.state != node->upgrade.state && upgrade.step.record.state != rollout::State::kRequired) {
    const bool failed = upgrade.step.record.state == rollout::State::kFailed;
    cluster_.events.Record(node->Reference(), failed ? kube::EventType::kWarning : kube::EventType::kNormal,
                           "GPUDriverUpgrade", NameOf(upgrade.step.record.state));
  }
  if (!plan.runs_agent) {
    TRY(conditions_.Remove(*node, resource.get()));
    return Release(name);
  }
  // The label starts the agent, so in a new fleet every node gets that before any gets the rest.
  if (!node->labels.contains(api::kAgentLabel) && Lookup(plan.labels, api::kAgentLabel) == "true") {
    cluster_.node_queue.Add(name);
    return {};
  }
  TRY(conditions_.Report(state, blocker));
  TRY(Serve(state, plan.labels, driver.spec, *directions));
  return rejected_pods_.Sweep(*node);
}

Result<HandoverStep> NodeController::HandOver(const NodeState& state, const Directions& directions, StringMap& labels) {
  const std::string& node = state.node.name;
  const bool stale =
      state.agent != nullptr && !directions.agent_purpose.empty() && state.agent->purpose != directions.agent_purpose;
  const HandoverInput input{state, directions.remains, stale, directions.handovers.contains(node),
                            WallClock::to_time_t(WallClock::now())};
  const std::map<std::string, int> resources =
      state.resource == nullptr ? std::map<std::string, int>() : state.resource->status.resources;
  HandoverStep step =
      PlanHandover(input, LooksAtPods(input) ? TRY(ListTenants(cluster_.client, node, resources)) : Tenants(), labels);
  if (step.deletes_agent) TRY(cluster_.DeletePod(*state.agent));
  if (step.tainted_at != 0) cluster_.node_queue.Add(node, 1s);
  return step;
}

// Adds to the plan what keeps the pod from running.
Result<> NodeController::TendDriverPod(const NodeState& state, const StringMap& labels, DriverPlan& driver) {
  const std::string_view id = Lookup(labels, api::kDriverLabel);
  if (state.resource == nullptr || id.empty()) return {};
  const auto pod = cluster_.PodOn(state.node.name, "driver");
  Findings trouble;
  if (pod && pod->driver == id) {
    trouble =
        DriverPodTrouble(*pod, state.resource->status.host, state.resource->spec.driver.findings, state.name_space);
  } else if (!pod && driver.recipe) {
    const auto taint = UntoleratedTaint(state.node, driver.recipe->settings.pods, "driver pod");
    if (taint || state.admission) trouble = {taint ? *taint : *state.admission};
  }
  driver.spec.findings.insert(driver.spec.findings.begin(), trouble.begin(), trouble.end());

  // The DaemonSet replaces no pod by itself, so a pull secret or a limit that cures a stuck one would never arrive.
  const auto set = cluster_.DriverSet(id);
  if (!pod || !set || !HasError(trouble) || state.resource->status.driver.phase == "Ready") return {};
  if (PurposeOf(At(*set, "spec", "template")) != pod->purpose) return cluster_.DeletePod(*pod);
  cluster_.node_queue.Add(state.node.name, 5s);
  return {};
}

Result<> NodeController::Serve(const NodeState& state, const StringMap& labels, const api::DriverSpec& driver,
                               const Directions& directions) {
  const NodeView& node = state.node;
  api::GpuNodeSpec spec = SpecFor(labels, state.settings);
  spec.driver = driver;
  ApplyUserFiles(directions.intent->files, state.settings, labels,
                 state.resource == nullptr ? nullptr : &state.resource->spec, spec);
  spec.health.out_of_service = Split(node.out_of_service, ", ");
  spec.health.accept = node.accept_hardware;
  spec.runtime.set_as_default |= node.default_runtime;
  const std::string_view restart = Lookup(directions.restart_grants, node.name);
  (restart.starts_with("reboot-") ? spec.grants.reboot : spec.grants.runtime_restart) = restart;
  spec.grants.mig_change = TRY(mig_duties_.Tend(state));
  spec.proof = TRY(Prove(state, *directions.intent));

  const bool differs =
      state.resource == nullptr || state.resource->spec != spec || state.resource->owner_uid != node.uid;
  if (differs) {
    Json object = api::GpuNodes().NewObject(node.name);
    Make(object, "metadata", "ownerReferences") = node.Reference().AsOwners();
    Make(object, "spec") = api::WriteSpec(spec);
    cluster_.gpu_nodes.Wrote(TRY(cluster_.client.Apply(api::GpuNodes(), object)));
  }

  std::string bytes = node.uid;
  pack::Write(spec, bytes);
  const std::string fingerprint = Fingerprint(bytes);
  const bool as_before = [&] {
    const std::scoped_lock lock(mutex_);
    return std::exchange(settled_specs_[node.name], fingerprint) == fingerprint;
  }();
  if (differs && as_before && state.resource != nullptr) {
    cluster_.events.Record(
        {api::GpuNodes(), node.name, state.resource->uid}, kube::EventType::kWarning, "DriftCorrected",
        "An edit of the spec was undone. Use the ClusterPolicy, or the node's nvidia.com/gpu.deploy.* labels");
  }
  return {};
}

Result<> NodeController::Release(const std::string& name) {
  rejected_pods_.Forget(name);
  conditions_.Forget(name);
  if (const auto pod = cluster_.pods.Get(PodName("proof", name))) TRY(cluster_.DeletePod(*pod));
  if (const auto resource = cluster_.gpu_nodes.Get(name))
    TRY(cluster_.client.Delete({api::GpuNodes(), name, resource->uid}));
  const std::scoped_lock lock(mutex_);
  settled_specs_.erase(name);
  return {};
}

Result<api::Proof> NodeController::Prove(const NodeState& state, const Intent& intent) {
  const std::string& node = state.node.name;
  const std::string key = KeyToProve(state);
  const auto pod = cluster_.pods.Get(PodName("proof", node));
  const ProofStep step = PlanProof(state.resource == nullptr ? api::Proof() : state.resource->spec.proof, key,
                                   pod.get(), WallClock::now());
  if (step.look_again) cluster_.node_queue.Add(node, *step.look_again);
  if (step.action == ProofStep::Action::kDeletePod) TRY(cluster_.DeletePod(*pod));
  if (step.action != ProofStep::Action::kCreatePod) return step.proof;

  const Result<Json> created = cluster_.client.Create(kube::Pods().In(intent.name_space),
                                                      ProofPod(intent, node, key, state.AllocatableResource()));
  if (FailedWith(created, ErrorKind::kDenied) || FailedWith(created, ErrorKind::kInvalid)) {
    return FailedProof(key, created.error().message, WallClock::now());
  }
  cluster_.pods.Wrote(TRY(created));
  return step.proof;
}

}  // namespace greenlight::fleet
