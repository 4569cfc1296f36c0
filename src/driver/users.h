#pragma once

#include "host/host.h"

namespace greenlight::driver {

// Who would suffer if the driver were unloaded, each in words: processes that hold a device open, and containers that
// were given the driver, even if they are idle. The driver's own daemons are not among them.
Strings FindUsers(const host::Host& host);

}  // namespace greenlight::driver
