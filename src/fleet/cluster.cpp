#include "fleet/cluster.h"

#include "api/names.h"

namespace greenlight::fleet {
namespace {

// Looking at the policy means a pass over all nodes, so changes to nodes are gathered for a moment first.
constexpr Duration kGatherTime = 300ms;

kube::Informer<Json> PolicyInput(Cluster& cluster, kube::Resource resource, std::string_view only_name = "") {
  const kube::Selector selector{.fields = only_name.empty() ? "" : Format("metadata.name={}", only_name)};
  return {cluster.client,
          std::move(resource),
          {.selector = selector},
          kube::KeepWhole,
          [&cluster](const std::string& /*name*/, const Json& /*object*/) { cluster.QueuePolicy(20ms); }};
}

}  // namespace

Cluster::Cluster(kube::Client& api, std::string own_namespace)
    : client(api),
      name_space(std::move(own_namespace)),
      events(client, kManager),
      policies(PolicyInput(*this, api::ClusterPolicies())),
      pools(PolicyInput(*this, api::NvidiaDrivers())),
      config_maps(PolicyInput(*this, kube::ConfigMaps().In(name_space))),
      services(PolicyInput(*this, kube::Services().In(name_space))),
      namespaces(PolicyInput(*this, kube::Namespaces(), name_space)),
      daemon_sets(PolicyInput(*this, kube::DaemonSets().In(name_space))),
      runtime_classes(PolicyInput(*this, kube::RuntimeClasses())),
      nodes(client, kube::Nodes(), ReadNode, [this](const std::string& name) { node_queue.Add(name); }),
      gpu_nodes(client, api::GpuNodes(), api::ReadGpuNode, [this](const std::string& name) { GpuNodeChanged(name); }),
      pods(client, kube::Pods().In(name_space), {.selector = {.labels = kRoleLabel}}, ReadPod,
           [this](const std::string& /*name*/, const PodView& pod) { PodChanged(pod); }) {}

bool Cluster::Start(const std::stop_token& stop) {
  const auto start = [&](auto&... informers) {
    (informers.Start(), ...);
    return (informers.WaitForSync(stop) && ...);
  };
  return start(policies, pools, config_maps, services, namespaces, daemon_sets, runtime_classes, nodes, gpu_nodes,
               pods);
}

void Cluster::PodChanged(const PodView& pod) {
  if (pod.node.empty()) return;
  if (pod.role == "agent" || pod.role == "driver") {
    const std::scoped_lock lock(mutex_);
    std::set<std::string>& names = pods_by_node_[pod.node];
    names.insert(pod.name);
    if (!pods.Get(pod.name)) names.erase(pod.name);
    if (names.empty()) pods_by_node_.erase(pod.node);
  }
  node_queue.Add(pod.node);
}

void Cluster::GpuNodeChanged(const std::string& name) {
  node_queue.Add(name);
  const std::scoped_lock lock(mutex_);
  const auto resource = gpu_nodes.Get(name);
  bool changed =
      resource && resource->status.runtime.survived_restart && !std::exchange(petitions_.any_survived_restart, true);
  if (!resource || (resource->status.requests.runtime_restart.empty() && resource->status.requests.reboot.empty())) {
    changed |= petitions_.by_node.erase(name) > 0;
  } else {
    const api::Disruptions& grants = resource->spec.grants;
    const Petitions::Petition now{resource->status.requests, !grants.runtime_restart.empty() || !grants.reboot.empty()};
    changed |= std::exchange(petitions_.by_node[name], now) != now;
  }
  if (changed) QueuePolicy(kGatherTime);
}

Petitions Cluster::petitions() const {
  const std::scoped_lock lock(mutex_);
  return petitions_;
}

std::shared_ptr<const PodView> Cluster::PodOn(const std::string& node, std::string_view role) const {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<const PodView> best;
  if (const auto found = pods_by_node_.find(node); found != pods_by_node_.end()) {
    for (const std::string& name : found->second) {
      if (auto pod = pods.Get(name); pod && pod->role == role && (!best || best->deleting)) best = std::move(pod);
    }
  }
  return best;
}

std::shared_ptr<const Json> Cluster::DriverSet(std::string_view id) const {
  for (const auto& set : daemon_sets.All()) {
    if (!id.empty() && Text(At(*set, "spec", "selector", "matchLabels", api::kDriverLabel)) == id) return set;
  }
  return nullptr;
}

Result<> Cluster::DeletePod(const PodView& pod) {
  return pod.deleting ? Result<>() : client.Delete({kube::Pods().In(name_space), pod.name, pod.uid});
}

std::shared_ptr<const Directions> Cluster::directions() const {
  const std::scoped_lock lock(mutex_);
  return directions_;
}

void Cluster::Direct(Directions next) {
  const std::scoped_lock lock(mutex_);
  const auto before = std::exchange(directions_, std::make_shared<Directions>(std::move(next)));
  const Directions& now = *directions_;
  if (before->intent != now.intent || before->policy_missing != now.policy_missing ||
      before->admission != now.admission || before->agent_purpose != now.agent_purpose ||
      before->remains != now.remains || before->turns.halted_pools != now.turns.halted_pools) {
    for (const std::string& node : nodes.Names()) node_queue.Add(node);
    return;
  }
  const auto queue_changed = [&](const auto& one, const auto& other) {
    for (const auto& [node, value] : one) {
      if (!other.contains(node) || other.at(node) != value) node_queue.Add(node);
    }
  };
  queue_changed(before->restart_grants, now.restart_grants);
  queue_changed(now.restart_grants, before->restart_grants);
  queue_changed(now.turns.by_node, before->turns.by_node);
  queue_changed(now.handovers, before->handovers);
}

void Cluster::SetVerdict(const std::string& node, std::optional<NodeVerdict> verdict) {
  const std::scoped_lock lock(mutex_);
  if (verdict && verdict->recipe) {
    std::erase_if(recipes_, [](const auto& entry) { return entry.second.expired(); });
    std::weak_ptr<const DriverRecipe>& shared = recipes_[verdict->recipe->id];
    if (auto same = shared.lock(); same && *same == *verdict->recipe) verdict->recipe = std::move(same);
    shared = verdict->recipe;
  }
  if (!verdict) {
    verdicts_.erase(node);
  } else if (const auto known = verdicts_.find(node); known == verdicts_.end() || known->second != *verdict) {
    verdicts_[node] = std::move(*verdict);
  } else {
    return;
  }
  QueuePolicy(kGatherTime);
}

void Cluster::ReadVerdicts(const std::function<void(const NodeVerdicts&)>& read) const {
  const std::scoped_lock lock(mutex_);
  read(verdicts_);
}

void Cluster::ReadAllVerdicts(const std::function<void(const NodeVerdicts&)>& read) const {
  const Strings all = nodes.Names();
  const std::scoped_lock lock(mutex_);
  if (std::ranges::all_of(all, [&](const std::string& node) { return verdicts_.contains(node); })) read(verdicts_);
}

}  // namespace greenlight::fleet
