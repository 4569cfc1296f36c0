#pragma once

#include "host/host.h"

// What a host knows of its pods without asking anybody.
namespace greenlight::host {

// The UID of the pod that a process belongs to, or "".
std::string PodUidOf(const Host& host, pid_t pid);
// "<namespace>/<name>" by UID, from the names of the kubelet's log folders.
StringMap PodsByUid(const Host& host);

}  // namespace greenlight::host
