#pragma once

#pragma GCC visibility push(default)
#include <nvml.h>
#pragma GCC visibility pop

#include <functional>

#include "sim/kernel.h"

namespace greenlight::sim {

// A MIG device's handle is its parent's, plus the number of its GPU instance. For a whole GPU this is 0.
inline unsigned GpuInstanceOf(nvmlDevice_t device) { return reinterpret_cast<std::uintptr_t>(device) % alignof(Gpu); }

// Runs a query on a device, after the checks that NVML makes before each.
nvmlReturn_t Query(nvmlDevice_t device, const void* out,
                   const std::function<nvmlReturn_t(const Machine&, const Gpu&)>& query);

}  // namespace greenlight::sim
