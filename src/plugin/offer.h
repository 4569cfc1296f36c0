#pragma once

#include "api/serving.h"
#include "gpu/unit.h"
#include "kubelet/pod_resources.h"

// Which resources a node's GPUs become.
namespace greenlight::plugin {

struct Offer {
  std::string strategy;  // The one in effect.
  std::vector<gpu::Unit> units;
  Findings mig_findings;
  Findings sharing_findings;
};

// The GPUs at the addresses `changing` are about to get another layout, so theirs does not count against `single`.
Offer PlanOffer(const std::vector<gpu::Device>& devices, const std::string& strategy, const api::PluginSpec& spec,
                const Strings& changing = {});

// The kubelet's names for a unit: its UUID, or one for each replica.
Strings DeviceIds(const gpu::Unit& unit);

// The IDs that pods' use of the same hardware under another resource name rules out, since the kubelet counts each name
// by itself.
Strings TakenElsewhere(const gpu::Unit& unit, const kubelet::Holdings& holdings);

}  // namespace greenlight::plugin
