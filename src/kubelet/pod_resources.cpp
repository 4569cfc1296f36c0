#include "kubelet/pod_resources.h"

#include <pod_resources.grpc.pb.h>

#include "kubelet/channel.h"
#include "kubelet/device_plugin.h"

namespace greenlight::kubelet {
namespace {

Strings FromCheckpoint(const host::Host& host) {
  const std::string text = host.ReadAttribute(JoinPath(kPluginFolder, "kubelet_internal_checkpoint"));
  const Json checkpoint = ParseJson(text).value_or(Json());
  Strings ids;
  for (const Json& entry : Items(At(checkpoint, "Data", "PodDeviceEntries"))) {
    for (const auto& by_numa_node : Members(At(entry, "DeviceIDs"))) {
      for (const Json& id : Items(by_numa_node.value())) ids.push_back(Text(id));
    }
  }
  return ids;
}

}  // namespace

Strings AllocatedDevices(const host::Host& host, std::string_view kubelet_root) {
  using Service = ::v1::PodResourcesLister;
  const auto list = Call<Service>(host, JoinPath(kubelet_root, "pod-resources/kubelet.sock"), &Service::Stub::List, {});
  if (!list) return FromCheckpoint(host);
  Strings ids;
  for (const auto& pod : list->pods()) {
    for (const auto& container : pod.containers()) {
      for (const auto& devices : container.devices()) ids.insert(ids.end(), devices.ids().begin(), devices.ids().end());
    }
  }
  return ids;
}

}  // namespace greenlight::kubelet
