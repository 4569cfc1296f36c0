#include "node/reconciler.h"

#include "api/names.h"
#include "driver/container_files.h"
#include "driver/device_nodes.h"
#include "node/host_files.h"
#include "node/status.h"
#include "node/verdicts.h"
#include "plugin/allocate.h"
#include "runtime/transaction.h"

namespace greenlight::node {
namespace {

using api::Injection;

cdi::Spec SpecFor(Injection injection, const host::Host& host, const Facts& facts, const api::GpuNodeSpec& spec) {
  if (!facts.install) return {};
  const std::vector<gpu::Device> devices = WholeGpus(facts);
  const std::vector<gpu::PciFunction> pci = facts.Functions();
  const driver::Hardware hardware{devices, pci, driver::ListDeviceNodes(host, *facts.install)};
  if (injection == Injection::kMounts) return driver::MountsOnlySpec(*facts.install, hardware);
  return driver::CdiSpec(*facts.install, hardware, api::HookBinary(spec.runtime));
}

// A GPU that was offered and has gone stays listed as unhealthy, so that capacity shows what the node should have.
std::vector<kubelet::PluginDevice> NextOffer(std::vector<kubelet::PluginDevice> offer, const Facts& facts,
                                             bool usable) {
  for (kubelet::PluginDevice& device : offer) device.healthy = false;
  if (!usable) return offer;
  for (const gpu::Device& device : WholeGpus(facts)) {
    auto entry = std::ranges::find(offer, device.uuid, &kubelet::PluginDevice::id);
    if (entry == offer.end()) entry = offer.insert(entry, {.id = device.uuid});
    entry->healthy = IsHealthy(facts, device);
    for (const gpu::PciFunction& function : facts.Functions()) {
      if (function.address == device.pci_address) entry->numa_node = function.numa_node;
    }
  }
  return offer;
}

void NoteExtra(const Result<>& result, Facts& facts) {
  if (!result) facts.failed_extras.push_back(result.error());
}

}  // namespace

Reconciler::Reconciler(const host::Host& host, Programs programs, host::ChangeWatcher& watcher, std::stop_token stop)
    : host_(host),
      programs_(std::move(programs)),
      watcher_(watcher),
      started_(WallClock::to_time_t(WallClock::now())),
      checks_(host, programs_.gpu_helper, std::move(stop)) {}

api::GpuNodeStatus Reconciler::Pass(const api::GpuNodeSpec& spec) {
  WatchFolders(spec);
  Facts facts = ObserveHost(host_, spec);
  PrepareDriver(facts, spec);
  const bool driver_ready = JudgeHardware(facts).ready && JudgeDriver(facts, spec).ready;
  if (driver_ready) checks_.CheckCuda(facts, spec);
  PlanRuntime(facts, spec);
  facts.injection_files = PrepareInjection(facts, spec, driver_ready);
  if (!driver_ready || !facts.injection_files) facts.plan.change.reset();  // No restart for GPUs that cannot serve.
  Advertise(facts, spec, driver_ready);
  NoteExtra(WriteValidations(host_, facts, Assess(facts, spec, started_).conditions), facts);
  return Assess(facts, spec, started_);
}

void Reconciler::WatchFolders(const api::GpuNodeSpec& spec) {
  watcher_.Watch(kubelet::kPluginFolder, "kubelet.sock");
  watcher_.Watch("/dev", "nvidia");
  watcher_.Watch("/etc", "ld.so.cache");  // Every driver package ends by rewriting it.
  watcher_.Watch("/run/containerd", "containerd.sock");
  watcher_.Watch(DirName(spec.driver_install_dir), BaseName(spec.driver_install_dir));
  for (const char* folder : {cdi::kDefaultFolder, "/run/nvidia-persistenced", "/run/nvidia-fabricmanager"}) {
    watcher_.Watch(folder, "");
  }
}

void Reconciler::PrepareDriver(Facts& facts, const api::GpuNodeSpec& spec) {
  checks_.LoadModules(facts);
  if (facts.install) {
    facts.device_nodes = driver::CreateNodes(host_, facts.install->dev_root, facts.module);
    if (spec.dev_char_links) NoteExtra(driver::CreateCharLinks(host_, facts.install->dev_root), facts);
  }
  checks_.ReadInventory(facts);
}

void Reconciler::PlanRuntime(Facts& facts, const api::GpuNodeSpec& spec) {
  const runtime::History history = runtime::ReadHistory(host_);
  facts.runtime = runtime::Observe(host_, spec.runtime);
  facts.plan = runtime::PlanForLiveRuntime(facts.runtime, spec.runtime, history);
  facts.survived_restart = history.any_succeeded;
}

Result<> Reconciler::PrepareInjection(Facts& facts, const api::GpuNodeSpec& spec, bool driver_ready) {
  // A runtime that is restarting cannot say what it needs, and what we wrote for it before still holds.
  if (!spec.runtime.manage || (!facts.runtime.live && facts.plan.injection == Injection::kNone)) return {};
  const std::string hook = api::HookBinary(spec.runtime);
  const std::string wanted = Format("{} {} {} {}", hook, facts.plan.low_level_runtime, facts.plan.cdi_folder,
                                    spec.runtime.accept_unprivileged_env);
  if (wanted != installed_ || !host_.Exists(hook)) {
    TRY(InstallRuntime(host_, programs_.runtime, spec.runtime, facts.plan));
    installed_ = wanted;
  }
  TRY(WriteCdiSpecs(host_, facts.plan.cdi_folder,
                    driver_ready ? SpecFor(Injection::kCdi, host_, facts, spec) : cdi::Spec()));

  if (driver_ready && facts.plan.change && facts.plan.change->token == spec.grants.runtime_restart) {
    runtime::SupervisedDaemon daemon(host_, facts.runtime.socket);
    TRY(runtime::Execute(host_, *facts.plan.change, daemon));
    PlanRuntime(facts, spec);
  }
  return {};
}

void Reconciler::Advertise(Facts& facts, const api::GpuNodeSpec& spec, bool driver_ready) {
  if (!spec.device_plugin) {
    plugin_.reset();
    offered_.clear();
    return;
  }
  const bool usable = driver_ready && JudgeFabric(facts).ready && facts.injection_files;
  const Injection injection = facts.plan.injection;
  // While the runtime restarts, the last offer stands: withdrawing it would fail pods that are on their way here.
  if (!usable || injection != Injection::kNone) {
    offered_ = NextOffer(std::move(offered_), facts, usable);
    if (offered_.empty()) return;
    if (!plugin_) plugin_.emplace(host_, api::kGpuResource, [this] { watcher_.Wake(); });
    plugin_->Offer(offered_,
                   std::bind_front(injection == Injection::kCdi ? plugin::AllocateByCdi : plugin::AllocateByMounts,
                                   SpecFor(injection, host_, facts, spec)));
  }
  if (plugin_) facts.plugin = plugin_->Connect();
}

}  // namespace greenlight::node
