#include "node/facts.h"

#include <thread>

#include "kubelet/pod_resources.h"

namespace greenlight::node {

Facts ObserveHost(const host::Host& host, const api::GpuNodeSpec& spec) {
  Facts facts{
      .identity = host::ReadIdentity(host), .pci = gpu::ReadNvidiaFunctions(host), .module = driver::ReadModule(host)};
  facts.install = driver::FindInstall(host, {spec.driver_install_dir, facts.module.version, facts.identity.kernel});
  return facts;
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
