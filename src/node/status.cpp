#include "node/status.h"

#include "api/names.h"
#include "base/json_fields.h"
#include "gpu/labels.h"
#include "node/verdicts.h"

namespace greenlight::node {
namespace {

std::vector<api::Gpu> ListGpus(const Facts& facts) {
  std::vector<api::Gpu> gpus;
  for (const gpu::Device& device : facts.inventory.devices) {
    if (device.error.empty()) gpus.push_back({device.pci_address, device.uuid, device.name, device.memory_mib});
  }
  for (const gpu::PciFunction& function : facts.Functions()) {
    if (function.IsGpu() && std::ranges::count(gpus, function.address, &api::Gpu::pci_address) == 0) {
      gpus.push_back({.pci_address = function.address});
    }
  }
  std::ranges::stable_sort(gpus, {}, &api::Gpu::pci_address);
  return gpus;
}

api::HostStatus DescribeHost(const Facts& facts) {
  const StringMap& release = facts.identity.os_release;
  return {
      .os = Printable(Lookup(release, "ID")),
      .os_version = Printable(Lookup(release, "VERSION_ID")),
      .rhcos_version = Printable(Lookup(release, "OSTREE_VERSION")),
      .kernel = facts.identity.kernel,
      .device_ids = gpu::DeviceIds(facts.Functions()),
      .virtual_gpu = std::ranges::any_of(facts.Functions(), [](const auto& each) { return each.vgpu.has_value(); }),
  };
}

api::DriverStatus DescribeDriver(const Facts& facts) {
  return {
      .version = facts.module.IsLoaded() ? facts.module.version : facts.inventory.driver_version,
      .root = facts.install ? facts.install->root : "",
      .source = facts.source,
      .phase = std::string(facts.source == api::DriverSource::kPod && facts.pod ? NameOf(facts.pod->phase) : ""),
      .idle = facts.users && facts.users->empty(),
  };
}

api::RuntimeStatus DescribeRuntime(const Facts& facts, const api::GpuNodeSpec& spec) {
  const runtime::Observation& seen = facts.runtime;
  return {
      .name = std::string(NameOf(seen.runtime())),
      .version = seen.live ? seen.live->version : "",
      .config_path = seen.location.config_path,
      .injection = facts.plan.injection,
      .survived_restart = facts.survived_restart,
      .distribution = std::string(NameOf(seen.distribution)),
      .socket = seen.location.socket,
      .kubelet_root = spec.kubelet_root_dir,
      .install_dir = facts.plan.installs ? spec.runtime.install_dir : "",
  };
}

// A pod proves the set-up once for each boot, driver and way of injection.
std::string ProofKey(const api::GpuNodeStatus& status, const api::GpuNodeSpec& spec) {
  if (!spec.validate || !spec.device_plugin) return "";
  return Fingerprint(Format("{} {} {} {} {} {}", status.boot_id, status.driver.version, status.driver.root,
                            static_cast<int>(status.runtime.injection), status.runtime.version,
                            spec.runtime.install_dir));
}

// The first stage that is not ready is the cause. Those after it only say that they wait.
void Chain(const std::vector<std::pair<std::string, Verdict>>& stages, api::GpuNodeStatus& status) {
  std::string blocker;
  api::Condition ready = api::MakeCondition("Ready", true, "Ready", "GPU pods can run");
  for (const auto& [type, verdict] : stages) {
    if (!blocker.empty()) {
      status.conditions.push_back(api::MakeCondition(type, false, "Waiting", "waits for " + blocker));
    } else if (verdict.ready) {
      status.conditions.push_back(api::MakeCondition(type, true, "Verified", verdict.message));
      status.findings.insert(status.findings.end(), verdict.findings.begin(), verdict.findings.end());
    } else {
      blocker = type;
      const Finding& cause = verdict.findings.front();
      ready = api::MakeCondition("Ready", false, cause.reason, Summarize(cause));
      status.conditions.push_back(api::MakeCondition(type, false, ready.reason, ready.message));
      status.findings.insert(status.findings.begin(), verdict.findings.begin(), verdict.findings.end());
    }
  }
  status.conditions.push_back(ready);
}

}  // namespace

api::GpuNodeStatus Describe(const Facts& facts, const api::GpuNodeSpec& spec, std::int64_t timestamp) {
  api::GpuNodeStatus status{
      .boot_id = facts.identity.boot_id,
      .gpus = ListGpus(facts),
      .host = DescribeHost(facts),
      .driver = DescribeDriver(facts),
      .runtime = DescribeRuntime(facts, spec),
  };
  status.gpu_count = static_cast<int>(status.gpus.size());
  Strings models;
  for (const api::Gpu& gpu : status.gpus) {
    if (gpu.name && !Contains(models, *gpu.name)) models.push_back(*gpu.name);
  }
  status.model = Join(models, ", ");
  if (spec.feature_labels) {
    status.labels =
        gpu::FeatureLabels({facts.inventory, facts.Functions(), facts.identity.machine, spec.mig_strategy, timestamp});
  }
  if (const size_t healthy = CountHealthy(facts); healthy > 0 && spec.device_plugin && JudgeDriver(facts, spec).ready) {
    status.resources[api::kGpuResource] = static_cast<int>(healthy);
  }
  return status;
}

api::GpuNodeStatus Assess(const Facts& facts, const api::GpuNodeSpec& spec, std::int64_t timestamp) {
  api::GpuNodeStatus status = Describe(facts, spec, timestamp);
  status.requests.runtime_restart = facts.plan.request;
  status.proof_key = ProofKey(status, spec);
  Chain({{"HardwareReady", JudgeHardware(facts)},
         {"DriverReady", JudgeDriver(facts, spec)},
         {"FabricReady", JudgeFabric(facts)},
         {"RuntimeReady", JudgeRuntime(facts)},
         {"MigReady", JudgeMig(facts)},
         {"CudaValidated", JudgeCuda(facts)},
         {"Advertised", JudgeAdvertised(facts, spec)},
         {"WorkloadValidated", JudgeWorkload(spec.proof, status.proof_key)}},
        status);
  for (const Error& error : facts.failed_extras) status.findings.push_back(HostChangeFailed(error, Severity::kWarning));
  return status;
}

}  // namespace greenlight::node
