#pragma once

#include "sim/machine.h"

namespace greenlight::sim {

// greenlight-sim's commands for one GPU: mig, xid, load and reset. Fails with kNotFound for any other.
Result<> ChangeGpu(const Strings& words, Machine& machine);

}  // namespace greenlight::sim
