#include "driver/device_nodes.h"

#include <sys/sysmacros.h>

namespace greenlight::driver {

std::vector<DeviceNode> WantedNodes(const Module& module) {
  std::vector<DeviceNode> nodes;
  if (module.major) {
    nodes = {{"nvidiactl", *module.major, 255}, {"nvidia-modeset", *module.major, 254}};
    for (const auto& [address, number] : module.minors)
      nodes.push_back({Format("nvidia{}", number), *module.major, number});
  }
  if (module.uvm_major) {
    nodes.insert(nodes.end(), {{"nvidia-uvm", *module.uvm_major, 0}, {"nvidia-uvm-tools", *module.uvm_major, 1}});
  }
  return nodes;
}

Result<> CreateNodes(const host::Host& host, const std::string& dev_root, const Module& module) {
  for (const DeviceNode& node : WantedNodes(module)) {
    TRY(host.MakeCharDevice(JoinPath(dev_root, "dev/" + node.name), makedev(node.major, node.minor),
                            module.device_mode));
  }
  return {};
}

Result<> CreateCharLinks(const host::Host& host, const std::string& dev_root) {
  for (const char* pattern : {"dev/nvidia*", "dev/nvidia-caps*/*"}) {
    for (const std::string& path : host.Glob(JoinPath(dev_root, pattern))) {
      const auto status = host.Stat(path);
      if (!status || !S_ISCHR(status->st_mode)) continue;
      const std::string link = Format("/dev/char/{}:{}", major(status->st_rdev), minor(status->st_rdev));
      // Relative where possible, as udev and NVIDIA's own tools write them.
      TRY(host.MakeLink(link, path.starts_with("/dev/") ? ".." + path.substr(4) : path));
    }
  }
  return {};
}

}  // namespace greenlight::driver
