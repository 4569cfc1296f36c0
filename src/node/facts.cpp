#include "node/facts.h"

#include <thread>

#include "driver/users.h"
#include "host/unix_socket.h"
#include "kubelet/pod_resources.h"
#include "node/driver_source.h"
#include "node/verdicts.h"

namespace greenlight::node {

Facts ObserveHost(const host::Host& host, const api::GpuNodeSpec& spec) {
  Facts facts{.identity = host::ReadIdentity(host), .pci = gpu::ReadNvidiaFunctions(host)};
  facts.runtime = runtime::Observe(host, spec.runtime);
  const std::string registry = JoinPath(Localize(spec, facts).kubelet_root_dir, "plugins_registry");
  for (const std::string& socket : host.Glob(registry + "/gpu.nvidia.com*.sock")) {
    if (host::ListenerOf(host, socket)) facts.dra_socket = socket;
  }
  ObserveDriver(host, spec, facts);
  if (spec.driver.replacing) facts.users = driver::FindUsers(host);
  return facts;
}

api::GpuNodeSpec Localize(api::GpuNodeSpec spec, const Facts& facts) {
  // The kubelet does not tell us which GPUs its claims hold, so none may be checked.
  if (!facts.dra_socket.empty()) spec.device_plugin = spec.validate = false;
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
