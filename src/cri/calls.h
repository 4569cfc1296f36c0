#pragma once

#include "host/host.h"

// One question over a Unix socket. gRPC's own library cannot be linked statically, and the host's program asks too.
namespace greenlight::cri {

// A unary gRPC call, with encoded messages. Fails with kUnsupported if the server lacks the method.
Result<std::string> CallGrpc(const host::Host& host, std::string_view socket, const std::string& method,
                             std::string_view message);

// The body of an HTTP GET.
Result<std::string> Get(const host::Host& host, std::string_view socket, std::string_view path);

}  // namespace greenlight::cri
