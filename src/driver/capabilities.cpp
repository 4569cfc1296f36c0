#include "driver/capabilities.h"

#include <sys/sysmacros.h>

namespace greenlight::driver {
namespace {

std::vector<DeviceNode> Named(const Capabilities& capabilities, const Strings& names) {
  std::vector<DeviceNode> nodes;
  for (const std::string& name : names) {
    const auto minor = capabilities.minors.find(name);
    if (!capabilities.major || minor == capabilities.minors.end()) return {};
    nodes.push_back({Format("nvidia-caps/nvidia-cap{}", minor->second), *capabilities.major, minor->second});
  }
  return nodes;
}

}  // namespace

Capabilities ReadCapabilities(const host::Host& host) {
  Capabilities capabilities;
  for (const std::string& line : Split(host.ReadAttribute("/proc/devices"), "\n")) {
    if (line.ends_with(" nvidia-caps")) capabilities.major = ParseInt(Split(line, " ")[0]);
  }
  for (const std::string& line : Split(host.ReadAttribute("/proc/driver/nvidia-caps/mig-minors"), "\n")) {
    const Strings words = Split(line, " ");
    if (const auto minor = ParseInt(words.back())) capabilities.minors[words[0]] = *minor;
  }
  return capabilities;
}

std::vector<DeviceNode> NodesOf(const Capabilities& capabilities, const gpu::Device& parent,
                                const gpu::MigDevice& device) {
  const std::string instance = Format("gpu{}/gi{}", parent.minor.value_or(-1), device.gpu_instance);
  return Named(capabilities, {instance + "/access", Format("{}/ci{}/access", instance, device.compute_instance)});
}

Result<> CreateCapabilityNodes(const host::Host& host, const std::string& dev_root, const Capabilities& capabilities,
                               const std::vector<gpu::Device>& devices) {
  const auto create = [&](const std::vector<DeviceNode>& nodes, mode_t mode) -> Result<> {
    for (const DeviceNode& node : nodes) {
      TRY(host.MakeCharDevice(JoinPath(dev_root, "dev/" + node.name), makedev(node.major, node.minor), mode));
    }
    return {};
  };
  for (const gpu::Device& parent : devices) {
    for (const gpu::MigDevice& device : parent.mig_devices) TRY(create(NodesOf(capabilities, parent, device), 0444));
  }
  TRY(create(Named(capabilities, {"monitor"}), 0444));
  return create(Named(capabilities, {"config"}), 0400);
}

}  // namespace greenlight::driver
