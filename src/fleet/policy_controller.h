#pragma once

#include "fleet/meters.h"
#include "fleet/owned_objects.h"
#include "fleet/scouts.h"

namespace greenlight::fleet {

// Turns the ClusterPolicy into the cluster-wide objects and the nodes' directions, and the nodes' verdicts into its
// status. For one thread.
class PolicyController {
 public:
  PolicyController(Cluster& cluster, Scouts& scouts, Meters& meters);

  Result<> Reconcile();

 private:
  Result<> LookForOpenShift();
  Result<std::shared_ptr<const Intent>> Resolve(const Json& policy) const;
  Result<> Enact(const std::shared_ptr<const Intent>& intent);
  Result<> LabelNamespace(const Intent& intent);
  Result<> EnsureDaemonSets(const Intent& intent);
  Result<> EnsureRuntimeClasses(const Intent& intent);
  Result<> EnsureMonitoring(const std::shared_ptr<const Intent>& intent);
  std::optional<Finding> CheckAdmission(const Intent& intent);
  Result<Remains> RetireRemains();
  [[nodiscard]] std::optional<PolicyStatus> Summary(
      const std::function<PolicyStatus(const NodeVerdicts&)>& sum_up) const;
  Result<> WritePoolStatuses(const Intent& intent);
  Result<> WriteStatus(const kube::Resource& resource, const Json& object, PolicyStatus status);

  Cluster& cluster_;
  Scouts& scouts_;
  Meters& meters_;
  OwnedObjects services_;
  std::weak_ptr<const Intent> monitored_;
  Steady::time_point next_monitor_check_;
  OwnedObjects daemon_sets_;
  OwnedObjects runtime_classes_;
  Steady::time_point next_admission_check_;
  std::optional<OpenShift> openshift_;
  Steady::time_point next_openshift_check_;
};

}  // namespace greenlight::fleet
