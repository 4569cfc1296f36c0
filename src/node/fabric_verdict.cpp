#include "compat/systems.h"
#include "node/serving.h"
#include "node/verdicts.h"

namespace greenlight::node {
namespace {

// What shows that the fabric is down. CUDA has the last word, then NVML, which can tell only from Hopper on.
std::string FabricDown(const Facts& facts) {
  const bool has_switches = gpu::CountSwitches(facts.Functions()) > 0;
  std::string evidence;
  bool proved = false;
  for (const gpu::Device& device : AnsweringGpus(facts)) {
    const auto checked = facts.cuda.find(gpu::AllUuids(device).back());
    if (checked != facts.cuda.end() && checked->second.error.contains("CUDA_ERROR_SYSTEM_NOT_READY")) {
      return checked->second.error;
    }
    if (checked != facts.cuda.end() && checked->second.outcome == CudaVerdict::Outcome::kPassed) {
      proved = true;
    } else if (device.fabric_pending) {
      evidence = "NVML reports the fabric's state as in progress";
    } else if (!device.fabric_up && !facts.fabric_manager.running) {
      evidence = "the machine has NVSwitches, and no nv-fabricmanager runs";
    }
  }
  return has_switches && !proved ? evidence : "";
}

Finding WhyFabricIsDown(const Facts& facts, const std::string& evidence) {
  const driver::FabricManager& manager = facts.fabric_manager;
  const std::string& version = facts.inventory.driver_version;
  const std::string install = compat::FabricManagerSteps(compat::System::Of(facts.identity.os_release), version);
  Finding finding{.reason = reason::kFabricManagerNotRunning,
                  .cause = "CUDA cannot run until Fabric Manager has set up the NVSwitch fabric",
                  .evidence = {evidence}};
  if (manager.running) {
    finding.fix = "it is running, and may take a minute; if that lasts, read /var/log/fabricmanager.log";
  } else if (facts.source != api::DriverSource::kHost) {
    finding.fix = "read the log of the node's driver pod, whose image must have Fabric Manager";
  } else if (manager.path.empty()) {
    finding.evidence.emplace_back("the host has no nv-fabricmanager");
    finding.fix = Format("{}; then: systemctl enable --now {}", install, driver::kFabricManagerService);
  } else if (!manager.version.empty() && manager.version != version) {
    finding.reason = reason::kFabricManagerVersionMismatch;
    finding.cause = Format("Fabric Manager is {}, and the driver is {}", manager.version, version);
    finding.fix = install + "; then hold both packages at that version";
  } else {
    if (!facts.fabric_start) finding.evidence.push_back(facts.fabric_start.error().message);
    finding.fix = Format("run 'systemctl enable --now {0}', and if it does not stay up: journalctl -u {0}",
                         driver::kFabricManagerService);
  }
  return finding;
}

}  // namespace

Verdict JudgeFabric(const Facts& facts) {
  if (facts.source == api::DriverSource::kPod && facts.pod) {
    const auto ended = std::ranges::find(facts.pod->findings, reason::kFabricManagerNotRunning, &Finding::reason);
    if (ended != facts.pod->findings.end()) return Verdict::Blocked(*ended);
  }
  if (const std::string evidence = FabricDown(facts); !evidence.empty()) {
    return Verdict::Blocked(WhyFabricIsDown(facts, evidence));
  }
  return {.message = gpu::CountSwitches(facts.Functions()) == 0 ? "there is no NVSwitch" : "the NVSwitch fabric is up"};
}

bool ShouldStartFabricManager(const Facts& facts) {
  const driver::FabricManager& manager = facts.fabric_manager;
  return facts.source == api::DriverSource::kHost && !manager.path.empty() && !manager.running &&
         (manager.version.empty() || manager.version == facts.inventory.driver_version) &&
         (gpu::CountSwitches(facts.Functions()) > 0 || !FabricDown(facts).empty());
}

}  // namespace greenlight::node
