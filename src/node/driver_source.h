#pragma once

#include "node/facts.h"

namespace greenlight::node {

// Sets `module`, `install`, `source`, `host_traces` and `pod`. It needs `identity`.
void ObserveDriver(const host::Host& host, const api::GpuNodeSpec& spec, Facts& facts);

// A module that NVIDIA's driver pod leaves loaded becomes our pod's to unload. If theirs comes back, that claim goes.
Result<> SettleHandover(const host::Host& host, api::Handover handover);

}  // namespace greenlight::node
