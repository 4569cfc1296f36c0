#pragma once

#include "cdi/spec.h"
#include "kubelet/device_plugin.h"

// The answers to the kubelet's Allocate.
namespace greenlight::plugin {

// Names CDI devices, which the runtime resolves from the spec on disk that has `spec`'s kind.
Result<kubelet::Allocation> AllocateByCdi(const cdi::Spec& spec, const Strings& ids);
// Spells out every mount and device node, which any runtime takes.
Result<kubelet::Allocation> AllocateByMounts(const cdi::Spec& spec, const Strings& ids);

// Names the GPUs for a host's own toolkit. The device nodes go along, or a reload of systemd would take them away.
Result<kubelet::Allocation> AllocateByEnvironment(const cdi::Spec& spec, const Strings& ids);

}  // namespace greenlight::plugin
