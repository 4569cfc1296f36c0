#pragma once

#include "fleet/meters.h"

namespace greenlight::fleet {

// Runs the cluster until stopped. Only the leader may.
void Operate(const kube::Config& config, const std::string& name_space, Meters& meters, const std::stop_token& stop);

}  // namespace greenlight::fleet
