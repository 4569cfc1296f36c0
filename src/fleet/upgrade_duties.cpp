#include "fleet/upgrade_duties.h"

#include "api/names.h"
#include "base/json_fields.h"
#include "fleet/driver_health.h"
#include "fleet/driver_manifest.h"
#include "fleet/node_labels.h"

namespace greenlight::fleet {
namespace {

// A selector that the API server refuses holds the node up, since it may have been meant to protect something.
Result<> FaceObstacles(Cluster& cluster, const NodeState& state, rollout::Situation& now) {
  const rollout::Record& record = state.node.upgrade;
  const rollout::State stage = record.state;
  const bool for_jobs = stage == rollout::State::kWaitForJobs && !now.policy.job_selector.empty();
  if (!for_jobs && stage != rollout::State::kPodDeletion && stage != rollout::State::kDrain) return {};
  std::string selector = stage == rollout::State::kDrain ? now.policy.drain_selector : "";
  if (for_jobs) selector = now.policy.job_selector;
  Result<Tenants> tenants = ListTenants(cluster.client, state.node.name, state.resource->status.resources, selector);
  if (FailedWith(tenants, ErrorKind::kInvalid)) {
    now.obstacles.remaining = now.obstacles.protected_pods = {
        Format("unknown, for the podSelector is invalid ({})", tenants.error().message)};
    return {};
  }
  if (!tenants) return Fail(tenants.error());
  now.obstacles = FindObstacles(stage, now.policy, *tenants);
  if (!MayEvict(record, now)) return {};
  for (const Tenant& tenant : *tenants) {
    if (const Result<> evicted = Evict(cluster.client, tenant); !evicted)
      now.obstacles.refusals.push_back(evicted.error().message);
  }
  return {};
}

Result<> TendCheck(Cluster& cluster, const Intent& intent, const UpgradeInput& input, rollout::Step& step) {
  const PodView* pod = input.check_pod;
  const std::string purpose = CheckPurpose(step.record);
  const bool recorded = step.record == input.state.node.upgrade;  // Until then its verdict must not be lost.
  if (pod != nullptr && recorded && (!step.runs_check || pod->purpose != purpose)) return cluster.DeletePod(*pod);
  if (!step.runs_check) return {};
  if (pod != nullptr) {
    const Findings trouble = DriverPodTrouble(*pod, input.state.resource->status.host, {}, intent.name_space);
    if (!trouble.empty()) step.waiting = Format("its check: {}. Fix: {}", trouble[0].cause, trouble[0].fix);
    return {};
  }
  const Result<Json> created = cluster.client.Create(
      kube::Pods().In(intent.name_space), CheckPod(intent, *input.driver.recipe, input.state.node.name, purpose));
  if (FailedWith(created, ErrorKind::kDenied) || FailedWith(created, ErrorKind::kInvalid)) {
    step.waiting = "its check pod to be admitted: " + created.error().message;
    cluster.node_queue.Add(input.state.node.name, 30s);
    return {};
  }
  cluster.pods.Wrote(TRY(created));
  return {};
}

void Follow(const NodeView& node, const UpgradeOutcome& outcome, DriverPlan& driver, StringMap& labels) {
  const rollout::Record& record = outcome.step.record;
  const bool shows_state = outcome.automatic || record.IsUnderWay();
  SetOrErase(labels, api::kUpgradeStateLabel, shows_state ? std::string(NameOf(record.state)) : "");
  if (record.PausesClients()) PauseClients(labels, "driver-upgrade");
  driver.spec.replacing |= record.AwaitsIdle();
  if (auto finding = UpgradeFinding(node.name, record, outcome.step.waiting))
    driver.spec.findings.push_back(std::move(*finding));
}

}  // namespace

Result<UpgradeOutcome> TendUpgrade(Cluster& cluster, const Directions& directions, const NodeState& state,
                                   const std::optional<Finding>& blocker, const DriverSituation& labelled,
                                   DriverPlan& driver, StringMap& labels) {
  const NodeView& node = state.node;
  const rollout::Record& record = node.upgrade;
  const auto pod = cluster.PodOn(node.name, "driver");
  const auto check = cluster.pods.Get(PodName("check", node.name));
  const UpgradeInput input{state,    driver,    blocker,     directions.turns,
                           labelled, pod.get(), check.get(), WallClock::now()};
  rollout::Situation now = SituationOf(input);
  UpgradeOutcome outcome{.step = {.cordoned = node.cordoned && !record.cordoned}};

  if (driver.upgrade == UpgradeMode::kHold) {
    outcome = {.step = {.record = record, .cordoned = node.cordoned}, .automatic = node.upgrade_enabled};
  } else if (driver.upgrade == UpgradeMode::kRolling) {
    TRY(FaceObstacles(cluster, state, now));
    outcome = {.step = rollout::Advance(record, now), .automatic = now.policy.automatic};
    SetOrErase(labels, api::kDriverLabel, outcome.step.driver);
    if (record.IsUnderWay() || record.blame == rollout::Blame::kWorkloads)
      cluster.node_queue.Add(node.name, record.IsUnderWay() ? 2s : 60s);
  }
  if (driver.upgrade != UpgradeMode::kHold) TRY(TendCheck(cluster, *directions.intent, input, outcome.step));
  if (outcome.automatic || record.IsUnderWay()) outcome.member = MemberOf(input, now, outcome.step.waiting);
  Follow(node, outcome, driver, labels);
  return outcome;
}

}  // namespace greenlight::fleet
