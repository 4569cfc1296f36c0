#include "plugin/allocate.h"

namespace greenlight::plugin {

Result<kubelet::Allocation> AllocateByCdi(const cdi::Spec& spec, const Strings& ids) {
  TRY(cdi::Resolve(spec, ids));
  kubelet::Allocation allocation{.environment = {{cdi::kVisibleDevices, "void"}}};
  for (const std::string& id : ids) allocation.cdi_devices.push_back(Format("{}={}", spec.kind, id));
  // Kubelets before 1.29 and containerd before 1.7.2 pass on the annotation only. Newer ones drop the duplicates.
  const std::string names = Join(allocation.cdi_devices, ",");
  allocation.annotations["cdi.k8s.io/nvidia-device-plugin_" + Fingerprint(names)] = names;
  return allocation;
}

Result<kubelet::Allocation> AllocateByMounts(const cdi::Spec& spec, const Strings& ids) {
  const cdi::Edits edits = TRY(cdi::Resolve(spec, ids));
  kubelet::Allocation allocation;
  for (const std::string& assignment : edits.environment) {
    const size_t equals = assignment.find('=');
    allocation.environment[assignment.substr(0, equals)] = assignment.substr(equals + 1);
  }
  for (const cdi::DeviceNode& node : edits.device_nodes) allocation.device_nodes.push_back({node.path, node.host_path});
  for (const cdi::Mount& mount : edits.mounts) {
    allocation.mounts.push_back({mount.container_path, mount.host_path, Contains(mount.options, "ro")});
  }
  return allocation;
}

Result<kubelet::Allocation> AllocateByEnvironment(const cdi::Spec& spec, const Strings& ids) {
  return kubelet::Allocation{.environment = {{cdi::kVisibleDevices, Join(ids, ",")}},
                             .device_nodes = TRY(AllocateByMounts(spec, ids)).device_nodes};
}

}  // namespace greenlight::plugin
