#pragma once

#include "host/change_watcher.h"
#include "kubelet/device_plugin.h"
#include "node/gpu_checks.h"

namespace greenlight::node {

// The paths of our other programs, in the agent's image.
struct Programs {
  std::string gpu_helper;
  std::string runtime;
};

// Brings one node to its spec: observe, plan, act, verify. Its end undoes nothing on the host.
class Reconciler {
 public:
  Reconciler(const host::Host& host, Programs programs, host::ChangeWatcher& watcher, std::stop_token stop);

  // Changes only what differs, so it can be called whenever something may have happened.
  api::GpuNodeStatus Pass(const api::GpuNodeSpec& given);

 private:
  void WatchFolders(const Facts& facts, const api::GpuNodeSpec& spec);
  void PrepareDriver(Facts& facts, const api::GpuNodeSpec& spec);
  void PrepareRuntime(Facts& facts, const api::GpuNodeSpec& spec, bool driver_ready);
  Result<> WriteInjectionFiles(const Facts& facts, const api::GpuNodeSpec& spec, bool driver_ready);
  void Advertise(Facts& facts, const api::GpuNodeSpec& spec, bool driver_ready);

  const host::Host host_;
  const Programs programs_;
  host::ChangeWatcher& watcher_;
  const std::int64_t started_;
  GpuChecks checks_;
  std::string installed_;         // What greenlight-runtime was last installed for.
  std::string host_toolkit_key_;  // The proof that would show the host's own toolkit to work.
  bool host_toolkit_failed_ = false;
  Steady::time_point runtime_answered_ = Steady::now();
  std::optional<kubelet::DevicePlugin> plugin_;
  std::vector<kubelet::PluginDevice> offered_;
};

}  // namespace greenlight::node
