#pragma once

#include "node/facts.h"

namespace greenlight::node {

// Sets `module`, `install`, `source`, `host_traces` and `pod`. It needs `identity`.
void ObserveDriver(const host::Host& host, const api::GpuNodeSpec& spec, Facts& facts);

}  // namespace greenlight::node
