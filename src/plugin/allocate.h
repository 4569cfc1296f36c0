#pragma once

#include "cdi/spec.h"
#include "kubelet/device_plugin.h"

// The answers to the kubelet's Allocate.
namespace greenlight::plugin {

// Names CDI devices, which the runtime resolves from the spec on disk.
Result<kubelet::Allocation> AllocateByCdi(const cdi::Spec& spec, const Strings& ids);
// Spells out every mount and device node, which any runtime takes.
Result<kubelet::Allocation> AllocateByMounts(const cdi::Spec& spec, const Strings& ids);

}  // namespace greenlight::plugin
