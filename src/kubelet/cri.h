#pragma once

#include "host/host.h"

namespace greenlight::kubelet {

// What a running container runtime says of itself.
struct RuntimeStatus {
  std::string name;
  std::string version;
  Strings handlers;  // Empty before containerd 2.0 and CRI-O 1.30.
  Json config;       // It may hold registry passwords: never log it.
};

// Fails with kUnsupported if something answers there, but not CRI v1.
Result<RuntimeStatus> AskRuntime(const host::Host& host, std::string_view socket);

}  // namespace greenlight::kubelet
