#pragma once

#pragma GCC visibility push(default)
#include <nvml.h>
#pragma GCC visibility pop

#include <functional>

#include "sim/kernel.h"

namespace greenlight::sim {

// Runs a query on a device, after the checks that NVML makes before each.
nvmlReturn_t Query(nvmlDevice_t device, const void* out,
                   const std::function<nvmlReturn_t(const Machine&, const Gpu&)>& query);

}  // namespace greenlight::sim
