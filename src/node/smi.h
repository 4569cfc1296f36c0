#pragma once

#include "host/host.h"

namespace greenlight::node {

// Becomes the nvidia-smi of the host's driver, wherever that is installed. It returns only to fail.
Result<> BecomeSmi(const host::Host& host, Strings arguments);

}  // namespace greenlight::node
