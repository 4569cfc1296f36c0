#pragma once

#include "gpu/inventory.h"

namespace greenlight {

gpu::Inventory ReadInventoryFromNvml();

}  // namespace greenlight
