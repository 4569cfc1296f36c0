#pragma once

#include "cmd/greenlight-gpu/nvml.h"
#include "gpu/inventory.h"

namespace greenlight {

// Of the GPUs at those addresses, or of all.
gpu::Inventory ReadInventoryFromNvml(const Strings& addresses);
gpu::Vitals ReadVitals(const Library& nvml, nvmlDevice_t gpu);

}  // namespace greenlight
