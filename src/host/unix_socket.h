#pragma once

#include "host/host.h"

namespace greenlight::host {

// The process that listens on a Unix socket, or 0 if it is outside our PID namespace. Fails if nobody listens.
Result<pid_t> ListenerOf(const Host& host, std::string_view socket_path);

}  // namespace greenlight::host
