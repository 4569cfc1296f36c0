#pragma once

#include "fleet/driver_recipe.h"

namespace greenlight::fleet {

Json DriverDaemonSet(const Intent& intent, const DriverRecipe& recipe);

}  // namespace greenlight::fleet
