#include "fleet/policy_controller.h"

#include "api/images.h"
#include "api/names.h"
#include "base/json_fields.h"
#include "base/log.h"
#include "fleet/driver_manifest.h"
#include "fleet/monitoring.h"
#include "fleet/node_health.h"
#include "fleet/permissions.h"

namespace greenlight::fleet {
namespace {

constexpr Duration kAdmissionInterval = 10s;
// Its objects are polled, since a watch cannot wait for a kind that the cluster does not have.
constexpr Duration kOpenShiftInterval = 30s;
constexpr Duration kMonitorInterval = 1min;  // Likewise.

// Any may be, until every node has been looked at.
bool IsDriverInUse(const Cluster& cluster, std::string_view id) {
  bool in_use = !id.empty();
  if (!in_use) return false;
  cluster.ReadAllVerdicts([&](const NodeVerdicts& verdicts) {
    in_use = std::ranges::any_of(verdicts, [&](const auto& entry) { return Contains(entry.second.drivers, id); });
  });
  return in_use;
}

Meters::Outcome OutcomeOf(const PolicyStatus& status) {
  if (status.state == "ready") return Meters::Outcome::kReady;
  return api::FindCondition(status.conditions, "Error").reason == "ReconcileFailed" ? Meters::Outcome::kError
                                                                                    : Meters::Outcome::kNotReady;
}

}  // namespace

PolicyController::PolicyController(Cluster& cluster, Scouts& scouts, Meters& meters)
    : cluster_(cluster),
      scouts_(scouts),
      meters_(meters),
      services_(cluster, kube::Services().In(cluster.name_space), cluster.services),
      daemon_sets_(cluster, kube::DaemonSets().In(cluster.name_space), cluster.daemon_sets),
      runtime_classes_(cluster, kube::RuntimeClasses(), cluster.runtime_classes) {}

Result<> PolicyController::Reconcile() {
  auto policies = cluster_.policies.All();
  std::erase_if(policies, [](const auto& policy) { return !At(*policy, "metadata", "deletionTimestamp").is_null(); });
  if (policies.empty()) {
    cluster_.Direct({.policy_missing = true});
    meters_.Record(Meters::Outcome::kNoPolicy, cluster_);
    return {};
  }
  std::ranges::sort(policies, [](const auto& one, const auto& other) { return Outranks(*one, *other); });
  const Json& policy = *policies.front();

  const Result<> looked = LookForOpenShift();
  const Result<std::shared_ptr<const Intent>> intent = looked ? Resolve(policy) : Fail(looked.error());
  // With a mistake in the settings, the last good ones stay in force.
  const std::shared_ptr<const Intent> in_force = intent.value_or(cluster_.directions()->intent);
  const Result<> enacted = in_force && in_force->policy.uid == kube::UidOf(policy) ? Enact(in_force) : Result<>();

  std::optional<PolicyStatus> status = Summary(FleetStatus);
  if (!enacted && enacted.error().kind != ErrorKind::kConflict) status = FailedStatus(enacted.error().message);
  if (!intent) status = FailedStatus(intent.error().message);
  if (status) {
    meters_.Record(OutcomeOf(*status), cluster_);
    Strings ignored = intent ? (*intent)->settings.ignored : Strings();
    if (intent) std::ranges::copy((*intent)->files.ignored, std::back_inserter(ignored));
    AddUpgradeProgress(*status, cluster_.directions()->turns);
    AddIgnoredSettings(*status, ignored);
    TRY(WriteStatus(api::ClusterPolicies(), policy, *status));
  }
  for (size_t i = 1; i < policies.size(); ++i) {
    TRY(WriteStatus(api::ClusterPolicies(), *policies[i], LoserStatus(kube::NameOf(policy))));
  }
  if (in_force) TRY(WritePoolStatuses(*in_force));
  TRY(looked);
  return enacted;
}

// Fails only while it has never been known, since a guess would give nodes the wrong driver pod.
Result<> PolicyController::LookForOpenShift() {
  if (!openshift_ || (openshift_->detected && Steady::now() >= next_openshift_check_)) {
    const Result<OpenShift> found = ReadOpenShift(cluster_.client);
    if (!found && !openshift_) return Fail(found.error().While("looking for OpenShift"));
    if (!found) LogWarning("{}", found.error().message);
    openshift_ = found.value_or(openshift_.value_or(OpenShift()));
    next_openshift_check_ = Steady::now() + kOpenShiftInterval;
  }
  if (openshift_->detected) cluster_.QueuePolicy(TimeLeft(next_openshift_check_));
  return {};
}

// The same object as before if nothing has changed, which is how the nodes' controllers are spared.
Result<std::shared_ptr<const Intent>> PolicyController::Resolve(const Json& policy) const {
  const auto config_map = cluster_.config_maps.Get(api::kSettingsConfigMap);
  const Result<Json> values = ParseJson(config_map ? Text(At(*config_map, "data", "values.json")) : "");
  if (!values) {
    return Fail(ErrorKind::kInvalid,
                "the ConfigMap {}/{} is missing or has no valid values.json; install the chart again",
                cluster_.name_space, api::kSettingsConfigMap);
  }
  api::Settings settings = TRY(api::ResolveSettings(At(policy, "spec"), *values));
  std::vector<api::DriverPool> pools;
  for (const auto& pool : cluster_.pools.All()) pools.push_back(api::ReadDriverPool(*pool));
  for (api::DriverPool& pool : pools) api::MoveToRegistry(pool.settings, settings.own.registry);
  std::shared_ptr<const Intent> before = cluster_.directions()->intent;
  const FindConfigMap find = [&](const std::string& name) { return cluster_.config_maps.Get(name); };
  if (before && before->policy.uid == kube::UidOf(policy) && before->settings == settings && before->pools == pools &&
      before->openshift == openshift_ && before->files.sources == SourcesOf(settings.files, find)) {
    return before;
  }
  UserFiles files = ReadUserFiles(settings, find);
  return std::make_shared<const Intent>(Intent{{api::ClusterPolicies(), kube::NameOf(policy), kube::UidOf(policy)},
                                               cluster_.name_space,
                                               std::move(settings),
                                               std::move(pools),
                                               *openshift_,
                                               std::move(files)});
}

// One step that fails does not hold up the others.
Result<> PolicyController::Enact(const std::shared_ptr<const Intent>& intent) {
  const Result<> labelled = LabelNamespace(*intent);
  Directions next{.intent = intent, .admission = CheckAdmission(*intent), .remains = TRY(RetireRemains())};
  const auto agents = cluster_.daemon_sets.Get(kAgentName);
  if (agents && intent->settings.pods.update_strategy == "RollingUpdate")
    next.agent_purpose = PurposeOf(At(*agents, "spec", "template"));
  GrantPermissions(cluster_, next);
  cluster_.Direct(std::move(next));
  for (const Result<>& step : {labelled, EnsureDaemonSets(*intent), EnsureRuntimeClasses(*intent),
                               EnsureMonitoring(intent), scouts_.Save(*intent)}) {
    TRY(step);
  }
  return {};
}

Result<> PolicyController::LabelNamespace(const Intent& intent) {
  const auto live = cluster_.namespaces.Get(intent.name_space);
  if (!intent.settings.label_namespace || !live) return {};
  Json patch;
  for (const std::string mode : {"enforce", "audit", "warn"}) {
    const std::string key = "pod-security.kubernetes.io/" + mode;
    if (At(*live, "metadata", "labels", key) != "privileged") Make(patch, "metadata", "labels", key) = "privileged";
  }
  if (patch.is_null()) return {};
  cluster_.namespaces.Wrote(
      TRY(cluster_.client.Patch(kube::Namespaces(), intent.name_space, kube::PatchType::kMerge, patch)));
  return {};
}

Result<> PolicyController::EnsureDaemonSets(const Intent& intent) {
  bool any_gpu = false;
  std::map<std::string, std::shared_ptr<const DriverRecipe>> recipes;
  cluster_.ReadVerdicts([&](const NodeVerdicts& verdicts) {
    for (const auto& [node, verdict] : verdicts) {
      any_gpu |= verdict.has_gpu;
      if (verdict.recipe) recipes[verdict.recipe->id] = verdict.recipe;
    }
  });
  if (!any_gpu && !cluster_.daemon_sets.Get(kAgentName)) return {};
  std::vector<Json> wanted = DcgmDaemonSets(intent);
  wanted.push_back(AgentDaemonSet(intent));
  for (const auto& [id, recipe] : recipes) wanted.push_back(DriverDaemonSet(intent, *recipe));

  // A driver that no setting asks for any more stays for as long as a node has it.
  Strings kept;
  for (const auto& set : cluster_.daemon_sets.All()) {
    if (IsDriverInUse(cluster_, Text(At(*set, "spec", "selector", "matchLabels", api::kDriverLabel))))
      kept.push_back(kube::NameOf(*set));
  }
  return daemon_sets_.Ensure(wanted, intent.policy, kept);
}

Result<> PolicyController::EnsureRuntimeClasses(const Intent& intent) {
  std::vector<Json> classes;
  for (const std::string& name : api::HandlerNames(intent.settings.node.runtime))
    classes.push_back(RuntimeClass(intent, name));
  return runtime_classes_.Ensure(classes, intent.policy);
}

Result<> PolicyController::EnsureMonitoring(const std::shared_ptr<const Intent>& intent) {
  const std::vector<Json> services = Services(*intent);
  TRY(services_.Ensure(services, intent->policy));
  if (monitored_.lock() != intent || Steady::now() >= next_monitor_check_) {
    // Metrics must not hold up the policy.
    const Result<> kept = EnsureUnwatched(cluster_.client, ServiceMonitors().In(intent->name_space),
                                          ServiceMonitorsFor(*intent, services));
    if (!kept) LogWarning("{}", kept.error().message);
    monitored_ = intent;
    next_monitor_check_ = Steady::now() + kMonitorInterval;
  }
  cluster_.QueuePolicy(TimeLeft(next_monitor_check_));
  return {};
}

// A pod that admission refuses leaves no trace on its node, so while a DaemonSet lacks pods we try one ourselves.
std::optional<Finding> PolicyController::CheckAdmission(const Intent& intent) {
  const auto sets = cluster_.daemon_sets.All();
  const auto lacking = std::ranges::find_if(sets, [](const auto& each) {
    return At(*each, "metadata", "labels", kManagedByLabel) == kManager &&
           Number(At(*each, "status", "currentNumberScheduled")) <
               Number(At(*each, "status", "desiredNumberScheduled"));
  });
  if (lacking == sets.end()) return std::nullopt;
  const auto& set = *lacking;
  cluster_.QueuePolicy(kAdmissionInterval);
  if (Steady::now() < next_admission_check_) return cluster_.directions()->admission;
  next_admission_check_ = Steady::now() + kAdmissionInterval;

  Json pod = At(*set, "spec", "template");
  Make(pod, "metadata", "name") = kAgentName;
  const Result<Json> tried = cluster_.client.Create(kube::Pods().In(intent.name_space), pod, {.dry_run = true});
  if (!FailedWith(tried, ErrorKind::kDenied) && !FailedWith(tried, ErrorKind::kInvalid)) return std::nullopt;
  return PodRefused(tried.error(), intent.name_space);
}

Result<Remains> PolicyController::RetireRemains() {
  const kube::Resource resource = kube::DaemonSets().In(cluster_.name_space);
  Remains remains;
  for (const auto& set : cluster_.daemon_sets.All()) {
    if (!AddToRemains(*set, remains)) continue;
    const std::string name = kube::NameOf(*set);
    const bool is_driver = Contains(remains.drivers, name);
    if (const Json patch = YieldingPatch(*set, is_driver); !patch.is_null()) {
      cluster_.daemon_sets.Wrote(TRY(cluster_.client.Patch(resource, name, kube::PatchType::kMerge, patch)));
    } else if (IsSpent(*set) && !(is_driver && IsDriverInUse(cluster_, kTheirDriver))) {
      TRY(cluster_.client.Delete({resource, name, kube::UidOf(*set)}));
    }
  }
  return remains;
}

// Nothing until every node has been looked at, or a new operator would first report an empty fleet.
std::optional<PolicyStatus> PolicyController::Summary(
    const std::function<PolicyStatus(const NodeVerdicts&)>& sum_up) const {
  std::optional<PolicyStatus> status;
  cluster_.ReadAllVerdicts([&](const NodeVerdicts& verdicts) { status = sum_up(verdicts); });
  return status;
}

Result<> PolicyController::WritePoolStatuses(const Intent& intent) {
  const bool in_use = intent.settings.driver_pools && intent.settings.node.driver.manage;
  for (const api::DriverPool& pool : intent.pools) {
    const auto object = cluster_.pools.Get(pool.name);
    auto status = Summary([&](const NodeVerdicts& verdicts) { return PoolStatus(pool, in_use, verdicts); });
    if (!object || !status) continue;
    AddIgnoredSettings(*status, pool.ignored);
    TRY(WriteStatus(api::NvidiaDrivers(), *object, *status));
  }
  return {};
}

Result<> PolicyController::WriteStatus(const kube::Resource& resource, const Json& object, PolicyStatus status) {
  const auto live = FromJson<PolicyStatus>(At(object, "status"));
  status.name_space = cluster_.name_space;
  api::Stamp(status.conditions, live.conditions, FormatTime(WallClock::now()));
  if (status == live) return {};
  kube::Informer<Json>& cache = resource.kind == api::NvidiaDrivers().kind ? cluster_.pools : cluster_.policies;
  cache.Wrote(TRY(cluster_.client.Patch(resource, kube::NameOf(object), kube::PatchType::kMerge,
                                        JsonObject{{"status", ToJson(status)}}, {.subresource = "status"})));
  return {};
}

}  // namespace greenlight::fleet
