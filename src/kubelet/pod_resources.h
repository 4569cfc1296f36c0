#pragma once

#include "host/host.h"

namespace greenlight::kubelet {

// The IDs of the devices that pods hold. If the kubelet does not answer, its checkpoint does, which may still list pods
// that have ended. Empty on a machine without a kubelet.
Strings AllocatedDevices(const host::Host& host, std::string_view kubelet_root);

}  // namespace greenlight::kubelet
