#include "node/reconciler.h"

#include "api/names.h"
#include "base/json_fields.h"
#include "base/log.h"
#include "driver/container_files.h"
#include "driver/device_nodes.h"
#include "node/host_files.h"
#include "node/status.h"
#include "node/verdicts.h"
#include "plugin/allocate.h"
#include "transaction/worker.h"

namespace greenlight::node {
namespace {

using api::Injection;

cdi::Spec SpecFor(Injection injection, const host::Host& host, const Facts& facts, const api::GpuNodeSpec& spec) {
  if (!facts.install) return {};
  const std::vector<gpu::PciFunction> pci = facts.Functions();
  const driver::Hardware hardware{facts.inventory.devices, pci, driver::ListDeviceNodes(host, *facts.install),
                                  facts.capabilities};
  if (injection == Injection::kMounts) return driver::MountsOnlySpec(*facts.install, hardware);
  cdi::Spec devices = driver::CdiSpec(*facts.install, hardware, api::HookBinary(spec.runtime));
  if (injection == Injection::kHostCdi) devices.kind = runtime::kHostCdiKind;
  return devices;
}

auto AllocatorFor(Injection injection) {
  if (injection == Injection::kHostRuntime) return plugin::AllocateByEnvironment;
  return injection == Injection::kMounts ? plugin::AllocateByMounts : plugin::AllocateByCdi;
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

api::GpuNodeStatus Reconciler::Pass(const api::GpuNodeSpec& given) {
  Facts facts = ObserveHost(host_, given);
  const api::GpuNodeSpec spec = Localize(given, facts);
  WatchFolders(facts, spec);
  PrepareDriver(facts, spec);
  const bool driver_ready = JudgeHardware(facts).ready && JudgeDriver(facts, spec).ready;
  if (driver_ready) {
    checks_.CheckCuda(facts, spec);
    checks_.StartFabricManager(facts);
  }
  PrepareRuntime(facts, spec, driver_ready);
  Advertise(facts, spec, driver_ready);
  NoteExtra(WriteValidations(host_, facts, Assess(facts, spec, started_).conditions), facts);

  api::GpuNodeStatus status = Assess(facts, spec, started_);
  const Injection injection = facts.plan.injection;
  if (injection == Injection::kHostCdi || injection == Injection::kHostRuntime) host_toolkit_key_ = status.proof_key;
  return status;
}

void Reconciler::WatchFolders(const Facts& facts, const api::GpuNodeSpec& spec) {
  watcher_.Watch(kubelet::kPluginFolder, "kubelet.sock");
  watcher_.Watch("/dev", "nvidia");
  watcher_.Watch("/etc", "ld.so.cache");  // Every driver package ends by rewriting it.
  const runtime::Observation& seen = facts.runtime;
  if (!seen.location.socket.empty()) {
    watcher_.Watch(DirName(seen.location.socket), BaseName(seen.location.socket));
    watcher_.Watch(DirName(seen.location.config_path), "");
    if (seen.drop_in) watcher_.Watch(DirName(seen.drop_in->path), "");
  }
  watcher_.Watch(transaction::JournalFolder(), "");
  watcher_.Watch(DirName(spec.driver_install_dir), BaseName(spec.driver_install_dir));
  if (facts.source == api::DriverSource::kNone && spec.driver.manage)
    std::ignore = host_.MakeFolder(driver::kReportFolder);
  for (const char* folder :
       {cdi::kDefaultFolder, driver::kReportFolder, "/run/nvidia-persistenced", "/run/nvidia-fabricmanager"}) {
    watcher_.Watch(folder, "");
  }
}

void Reconciler::PrepareDriver(Facts& facts, const api::GpuNodeSpec& spec) {
  checks_.LoadModules(facts);
  checks_.ReadFabricManager(facts);
  if (!facts.install) return checks_.ReadInventory(facts);
  const std::string dev_root = facts.install->dev_root;
  facts.device_nodes = driver::CreateNodes(host_, dev_root, facts.module);
  checks_.ReadInventory(facts);
  if (std::ranges::any_of(facts.inventory.devices, &gpu::Device::mig_enabled)) {
    facts.capabilities = driver::ReadCapabilities(host_);
    NoteExtra(driver::CreateCapabilityNodes(host_, dev_root, facts.capabilities, facts.inventory.devices), facts);
  }
  if (spec.dev_char_links) NoteExtra(driver::CreateCharLinks(host_, dev_root), facts);
}

void Reconciler::PrepareRuntime(Facts& facts, const api::GpuNodeSpec& spec, bool driver_ready) {
  host_toolkit_failed_ |= spec.proof.key == host_toolkit_key_ && spec.proof.result == api::ProofResult::kFailed;
  facts.host_toolkit_failed = host_toolkit_failed_;
  if (facts.runtime.live) runtime_answered_ = Steady::now();
  facts.runtime_silent_for = std::chrono::floor<Duration>(Steady::now() - runtime_answered_);
  PlanRuntime(host_, spec, /*live=*/true, facts);
  runtime::Plan& plan = facts.plan;
  const Result<> written = WriteInjectionFiles(facts, spec, driver_ready);
  NoteExtra(written, facts);
  if (!written && facts.runtime.live) plan.injection = Injection::kMounts;  // It needs no file of ours.
  if (!plan.change) return;

  if (!plan.under_way) {
    if (!driver_ready || !written) {  // No restart for GPUs that cannot serve, or for a handler that is not there.
      plan.request.clear();
      std::erase_if(plan.findings, [&](const Finding& each) { return !written && each.severity == Severity::kInfo; });
      return;
    }
    if (!plan.request.empty() && plan.request != spec.grants.runtime_restart) return;
    LogInfo("changing the runtime's configuration, as {} records", transaction::EntryPath(plan.change->token));
    const Result<> submitted = transaction::Submit(host_, *plan.change, WallClock::now());
    NoteExtra(submitted, facts);
    if (!submitted) {
      plan.request.clear();  // Or a full disk here would hold up every other node.
      if (plan.injection == Injection::kNone) plan.injection = Injection::kMounts;
      return;
    }
    watcher_.Watch(transaction::JournalFolder(), "");
  }
  NoteExtra(transaction::StartWorker(host_, api::HandlerBinary(spec.runtime, spec.runtime.handler)), facts);
}

Result<> Reconciler::WriteInjectionFiles(const Facts& facts, const api::GpuNodeSpec& spec, bool driver_ready) {
  // A runtime that is restarting cannot say what it needs, and what we wrote for it before still holds.
  if (!facts.plan.installs || (!facts.runtime.live && facts.plan.injection == Injection::kNone)) return {};
  const inject::HandlerSettings handler{facts.plan.low_level_runtime, facts.plan.cdi_folder,
                                        spec.runtime.accept_unprivileged_env, spec.runtime.accept_volume_mounts,
                                        facts.install ? facts.install->dev_root : "/"};
  const std::string hook = api::HookBinary(spec.runtime);
  if (const std::string wanted = hook + Serialize(ToJson(handler)); wanted != installed_ || !host_.Exists(hook)) {
    TRY(InstallRuntime(host_, programs_.runtime, spec.runtime, handler));
    installed_ = wanted;
  }
  return WriteCdiSpecs(host_, facts.plan.cdi_folder,
                       driver_ready ? SpecFor(Injection::kCdi, host_, facts, spec) : cdi::Spec());
}

void Reconciler::Advertise(Facts& facts, const api::GpuNodeSpec& spec, bool driver_ready) {
  if (!spec.device_plugin) {
    plugin_.reset();
    offered_.clear();
    return;
  }
  const bool usable = driver_ready && JudgeFabric(facts).ready;
  const Injection injection = facts.plan.injection;
  // While the runtime restarts, the last offer stands: withdrawing it would fail pods that are on their way here.
  if (!usable || injection != Injection::kNone) {
    offered_ = NextOffer(std::move(offered_), facts, usable);
    if (offered_.empty()) return;
    if (!plugin_) plugin_.emplace(host_, api::kGpuResource, [this] { watcher_.Wake(); });
    plugin_->Offer(offered_, std::bind_front(AllocatorFor(injection), SpecFor(injection, host_, facts, spec)));
  }
  if (plugin_) facts.plugin = plugin_->Connect();
}

}  // namespace greenlight::node
