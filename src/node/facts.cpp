#include "node/facts.h"

#include <thread>

#include "kubelet/pod_resources.h"
#include "node/verdicts.h"

namespace greenlight::node {

Facts ObserveHost(const host::Host& host, const api::GpuNodeSpec& spec) {
  Facts facts{
      .identity = host::ReadIdentity(host), .pci = gpu::ReadNvidiaFunctions(host), .module = driver::ReadModule(host)};
  facts.install = driver::FindInstall(host, {spec.driver_install_dir, facts.module.version, facts.identity.kernel});
  facts.runtime = runtime::Observe(host, spec.runtime);
  return facts;
}

api::GpuNodeSpec Localize(api::GpuNodeSpec spec, const Facts& facts) {
  spec.runtime.install_dir = facts.runtime.install_dir;
  if (!facts.runtime.kubelet_root.empty()) spec.kubelet_root_dir = facts.runtime.kubelet_root;
  return spec;
}

void PlanRuntime(const host::Host& host, const api::GpuNodeSpec& spec, bool live, Facts& facts) {
  runtime::Situation situation{facts.runtime, spec.runtime, transaction::ReadJournal(host), WallClock::now()};
  situation.host_toolkit_failed = facts.host_toolkit_failed;
  situation.silent_for = facts.runtime_silent_for;
  for (const gpu::Device& device : WholeGpus(facts)) situation.gpu_uuids.push_back(device.uuid);
  facts.plan = live ? runtime::PlanForLiveRuntime(situation) : runtime::PlanRuntime(situation);
  facts.survived_restart = std::ranges::any_of(situation.journal, [](const transaction::Entry& entry) {
    return entry.phase == transaction::Phase::kSucceeded && entry.change.restart.method != transaction::Method::kNone;
  });
}

CudaVerdicts CheckGpus(const host::Host& host, const api::GpuNodeSpec& spec, const gpu::Helper& helper,
                       const Strings& uuids) {
  CudaVerdicts verdicts;
  if (uuids.empty()) return verdicts;
  const Strings allocated = kubelet::AllocatedDevices(host, spec.kubelet_root_dir);
  std::vector<std::jthread> checks;
  for (const std::string& uuid : uuids) {
    CudaVerdict& verdict = verdicts[uuid];
    // A shared GPU's replicas are <UUID>::<number>.
    if (std::ranges::any_of(allocated, [&](const std::string& id) { return id.starts_with(uuid); })) {
      verdict.outcome = CudaVerdict::Outcome::kInUse;
      continue;
    }
    checks.emplace_back([&helper, &uuid, &verdict] {
      if (const Result<> checked = helper.CheckCuda(uuid); !checked) {
        verdict = {CudaVerdict::Outcome::kFailed, checked.error().message};
      }
    });
  }
  checks.clear();
  return verdicts;
}

}  // namespace greenlight::node
