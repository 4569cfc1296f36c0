#pragma once

#include "host/host.h"

namespace greenlight::host {

// Runs the host's own systemctl on one unit, and returns what it prints.
Result<std::string> Systemctl(const Host& host, Strings arguments, const std::string& unit);

}  // namespace greenlight::host
