#pragma once

#include "fleet/driver_plan.h"
#include "fleet/handover.h"
#include "fleet/mig_duties.h"
#include "fleet/node_conditions.h"
#include "fleet/rejected_pods.h"
#include "fleet/scouts.h"

namespace greenlight::fleet {

// Keeps one node's labels, taint, condition, GPUNode and proving pod as they should be. Several threads may run it, on
// different nodes.
class NodeController {
 public:
  NodeController(Cluster& cluster, Scouts& scouts) : cluster_(cluster), scouts_(scouts) {}

  Result<> Reconcile(const std::string& name);

 private:
  Result<HandoverStep> HandOver(const NodeState& state, const Directions& directions, StringMap& labels);
  Result<> TendDriverPod(const NodeState& state, const StringMap& labels, DriverPlan& driver);
  Result<> Serve(const NodeState& state, const StringMap& labels, const api::DriverSpec& driver,
                 const Directions& directions);
  Result<> Release(const std::string& name);
  Result<api::Proof> Prove(const NodeState& state, const Intent& intent);

  Cluster& cluster_;
  Scouts& scouts_;
  RejectedPods rejected_pods_{cluster_};
  MigDuties mig_duties_{cluster_};
  NodeConditions conditions_{cluster_};
  std::mutex mutex_;
  StringMap settled_specs_;  // A fingerprint of the spec that each GPUNode was last known to have from us.
};

}  // namespace greenlight::fleet
