#include "plugin/allocate.h"

#include "plugin/mps.h"

namespace greenlight::plugin {
namespace {

using api::Injection;

constexpr char kMountFolder[] = "/var/run/nvidia-container-devices";

// Names CDI devices, which the runtime resolves from the spec on disk that has `spec`'s kind.
kubelet::Allocation ByCdi(const cdi::Spec& spec, const Strings& names, const Strings& strategies) {
  kubelet::Allocation allocation{.environment = {{cdi::kVisibleDevices, "void"}}};
  for (const std::string& name : names) allocation.cdi_devices.push_back(Format("{}={}", spec.kind, name));
  // Kubelets before 1.29 and containerd before 1.7.2 pass on the annotation only. Newer ones drop the duplicates.
  const bool annotation = Contains(strategies, "cdi-annotations");
  const bool field = Contains(strategies, "cdi-cri");
  const std::string joined = Join(allocation.cdi_devices, ",");
  if (annotation || !field) allocation.annotations["cdi.k8s.io/nvidia-device-plugin_" + Fingerprint(joined)] = joined;
  if (annotation && !field) allocation.cdi_devices.clear();
  return allocation;
}

// Spells out every mount and device node, which any runtime takes.
kubelet::Allocation ByMounts(const cdi::Edits& edits) {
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

// The device nodes go along to a host's own toolkit too, or a reload of systemd would take them away.
kubelet::Allocation Inject(const Stock& stock, const cdi::Edits& edits, const Strings& names) {
  if (stock.injection == Injection::kHostRuntime) return {.device_nodes = ByMounts(edits).device_nodes};
  return stock.injection == Injection::kMounts ? ByMounts(edits)
                                               : ByCdi(stock.cdi, names, stock.settings.list_strategies);
}

// Whatever is asked for here, the GPUs are injected in the way that works on the node.
void List(const Stock& stock, const Strings& names, kubelet::Allocation& allocation) {
  const Strings& strategies = stock.settings.list_strategies;
  if (Contains(strategies, "volume-mounts")) {
    allocation.environment[cdi::kVisibleDevices] = kMountFolder;
    for (const std::string& name : names) allocation.mounts.push_back({JoinPath(kMountFolder, name), "/dev/null"});
  } else if (Contains(strategies, "envvar") || stock.injection == Injection::kHostRuntime) {
    allocation.environment[cdi::kVisibleDevices] = Join(names, ",");
  }
}

}  // namespace

const gpu::Unit* Stock::Find(std::string_view id) const {
  const auto found = std::ranges::find(units, id.substr(0, id.find("::")), &gpu::Unit::uuid);
  return found == units.end() ? nullptr : &*found;
}

Result<kubelet::Allocation> Allocate(const Stock& stock, const Strings& ids) {
  Strings names;
  Strings cdi_names;
  const gpu::Unit* shared = nullptr;
  for (const std::string& id : ids) {
    const gpu::Unit* unit = stock.Find(id);
    if (unit == nullptr) return Fail(ErrorKind::kNotFound, "this node has no device {}", id);
    if (unit->replicas > 1) shared = unit;
    std::string name = stock.settings.id_strategy == "index" ? unit->index : unit->uuid;
    if (Contains(names, name)) continue;
    names.push_back(name);
    std::ranges::replace(name, '/', '_');
    cdi_names.push_back(name);
  }
  if (shared != nullptr && stock.settings.one_per_container && ids.size() > 1) {
    return Fail(ErrorKind::kInvalid,
                "request for '{}: {}' too large: maximum request size for shared resources is 1; found {}",
                shared->resource, ids.size(), ids.size());
  }
  const cdi::Edits edits = TRY(cdi::Resolve(stock.cdi, cdi_names));
  kubelet::Allocation allocation = Inject(stock, edits, cdi_names);
  List(stock, names, allocation);
  if (shared != nullptr && shared->sharing == api::kMps) AddMps(stock.settings.mps_root, *shared, allocation);
  return allocation;
}

}  // namespace greenlight::plugin
