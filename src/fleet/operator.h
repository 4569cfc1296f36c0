#pragma once

#include "fleet/meters.h"

namespace greenlight::fleet {

// Runs the cluster until stopped. Only the leader may.
void Operate(const kube::Config& config, const std::string& name_space, Meters& meters, const std::stop_token& stop);

// Helm never updates a CRD.
Result<> ApplyCrds(kube::Client& client);

// Says so for as long as NVIDIA's operator, or what only it can serve, has the cluster. False if stopped first.
bool AwaitFreeCluster(kube::Client& client, const std::string& name_space, const std::stop_token& stop);

}  // namespace greenlight::fleet
