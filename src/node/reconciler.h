#pragma once

#include "host/change_watcher.h"
#include "node/advertiser.h"
#include "node/exporter.h"
#include "node/health_keeper.h"
#include "node/mig_manager.h"
#include "node/mps_keeper.h"
#include "node/step_clock.h"

namespace greenlight::node {

// The paths of our other programs, in the agent's image.
struct Programs {
  std::string gpu_helper;
  std::string runtime;
};

// Brings one node to its spec: observe, plan, act, verify. Its end undoes nothing on the host.
class Reconciler {
 public:
  Reconciler(const host::Host& host, const std::string& node, Programs programs, host::ChangeWatcher& watcher,
             std::stop_token stop);

  // Changes only what differs, so it can be called whenever something may have happened.
  api::GpuNodeStatus Pass(const api::GpuNodeSpec& given);
  // The poll behind the events: slow when all is well, and quicker while something is awaited.
  [[nodiscard]] Duration Patience() const { return patience_; }

 private:
  void WatchFolders(const Facts& facts, const api::GpuNodeSpec& spec);
  void PrepareDriver(Facts& facts, const api::GpuNodeSpec& spec);
  void PrepareDevices(Facts& facts, const api::GpuNodeSpec& spec);
  void PrepareRuntime(Facts& facts, const api::GpuNodeSpec& spec, bool driver_ready);
  Result<> WriteInjectionFiles(const Facts& facts, const api::GpuNodeSpec& spec, bool driver_ready);
  void Advertise(Facts& facts, const api::GpuNodeSpec& spec, bool usable);
  void WatchGpus(const Facts& facts, const api::GpuNodeSpec& spec, bool driver_ready);
  void Hear(const gpu::Samples& samples);
  [[nodiscard]] Duration PatienceAfter(const Facts& facts, const api::GpuNodeSpec& spec,
                                       const api::GpuNodeStatus& status) const;

  const host::Host host_;
  const Programs programs_;
  host::ChangeWatcher& watcher_;
  const std::int64_t started_;
  Duration patience_ = 30s;
  std::string installed_;         // What greenlight-runtime was last installed for.
  std::string host_toolkit_key_;  // The proof that would show the host's own toolkit to work.
  bool host_toolkit_failed_ = false;
  Steady::time_point runtime_answered_ = Steady::now();
  StepClock clock_;
  GpuChecks checks_;
  HealthKeeper health_;
  MigManager mig_;
  MpsKeeper mps_;
  Advertiser advertiser_;
  Exporter exporter_;

  std::mutex mutex_;
  api::HealthSpec health_spec_;  // For the monitor's thread.
  Monitor monitor_;              // Last, so that it ends first.
};

}  // namespace greenlight::node
