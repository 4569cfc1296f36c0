#pragma once

#include <set>

#include "fleet/driver_recipe.h"
#include "fleet/manifests.h"
#include "fleet/policy_status.h"
#include "fleet/remains.h"
#include "fleet/views.h"
#include "kube/events.h"
#include "kube/packed_informer.h"
#include "kube/work_queue.h"

namespace greenlight::fleet {

// What the policy's controller decides for the whole fleet, and each node's controller follows.
struct Directions {
  std::shared_ptr<const Intent> intent;  // Null while no policy is in force.
  bool policy_missing = false;           // As opposed to not read yet, or invalid.
  std::optional<Finding> admission;
  StringMap restart_grants;
  rollout::Turns turns;
  StringMap handovers;        // The nodes whose device plugin may be changed.
  std::string agent_purpose;  // Agents that were made for another are replaced. Empty if that is left to people.
  Remains remains;
};

// What agents ask for.
struct Petitions {
  struct Petition {
    api::Disruptions asked;
    bool granted = false;

    bool operator==(const Petition&) const = default;
  };
  std::map<std::string, Petition> by_node;
  bool any_survived_restart = false;
};

// The operator's caches and queues, and what its controllers tell each other. Thread-safe.
class Cluster {
 public:
  Cluster(kube::Client& api, std::string own_namespace);

  // False if stopped before every cache was filled.
  bool Start(const std::stop_token& stop);

  void QueuePolicy(Duration delay = 0ms) { policy_queue.Add("policy", delay); }
  // While one is being replaced, the one that is staying.
  std::shared_ptr<const PodView> PodOn(const std::string& node, std::string_view role) const;
  // Null if there is none for that recipe.
  std::shared_ptr<const Json> DriverSet(std::string_view id) const;
  Result<> DeletePod(const PodView& pod);

  std::shared_ptr<const Directions> directions() const;
  // Queues the nodes that the change concerns.
  void Direct(Directions next);

  // Nothing forgets the node.
  void SetVerdict(const std::string& node, std::optional<NodeVerdict> verdict);
  void ReadVerdicts(const std::function<void(const NodeVerdicts&)>& read) const;

  // Does nothing until every node has one.
  void ReadAllVerdicts(const std::function<void(const NodeVerdicts&)>& read) const;

  Petitions petitions() const;

  kube::Client& client;
  const std::string name_space;
  kube::EventRecorder events;
  kube::WorkQueue policy_queue;
  kube::WorkQueue node_queue;

 private:
  void PodChanged(const PodView& pod);
  void GpuNodeChanged(const std::string& name);

  // Before the informers, whose threads use them until they end.
  mutable std::mutex mutex_;
  std::shared_ptr<const Directions> directions_ = std::make_shared<Directions>();
  NodeVerdicts verdicts_;
  Petitions petitions_;
  std::map<std::string, std::set<std::string>> pods_by_node_;  // Those of DaemonSets.
  std::map<std::string, std::weak_ptr<const DriverRecipe>> recipes_;

 public:
  kube::Informer<Json> policies;
  kube::Informer<Json> pools;
  kube::Informer<Json> config_maps;
  kube::Informer<Json> services;
  kube::Informer<Json> namespaces;
  kube::Informer<Json> daemon_sets;
  kube::Informer<Json> runtime_classes;
  kube::PackedInformer<NodeView> nodes;
  kube::PackedInformer<api::GpuNode> gpu_nodes;
  kube::Informer<PodView> pods;  // Ours alone.
};

}  // namespace greenlight::fleet
