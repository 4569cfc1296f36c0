#include "node/verdicts.h"

namespace greenlight::node {
namespace {

CudaVerdict VerdictOf(const Facts& facts, const gpu::Device& device) {
  const auto found = facts.cuda.find(device.uuid);
  return found == facts.cuda.end() ? CudaVerdict() : found->second;
}

std::string Describe(const gpu::Device& device) { return Format("{} ({})", device.pci_address, device.uuid); }

Finding PluginFinding(const Error& error) {
  if (error.kind == ErrorKind::kConflict) {
    return {
        .reason = reason::kPluginConflict,
        .cause = "another device plugin serves nvidia.com/gpu on this node, so the GPUs are left to it",
        .evidence = {error.message},
        .fix = "remove that plugin, or keep it and label the node nvidia.com/gpu.deploy.device-plugin=false",
    };
  }
  return {
      .reason = reason::kPluginNotRegistered,
      .cause = "the kubelet has not taken the list of GPUs",
      .evidence = {error.message},
      .fix = "if the kubelet is not just restarting, read its log: journalctl -u kubelet",
  };
}

}  // namespace

Finding HostChangeFailed(const Error& error, Severity severity) {
  return {
      .reason = reason::kHostChangeFailed,
      .severity = severity,
      .cause = "a file on the host cannot be written",
      .evidence = {error.message},
      .fix = "free space or make the folder writable; toolkit.installDir moves our programs elsewhere",
  };
}

std::vector<gpu::Device> WholeGpus(const Facts& facts) {
  std::vector<gpu::Device> whole = facts.inventory.devices;
  std::erase_if(whole, [](const gpu::Device& device) { return !device.error.empty() || device.mig_enabled; });
  return whole;
}

bool IsHealthy(const Facts& facts, const gpu::Device& device) {
  const std::vector<gpu::PciFunction> pci = facts.Functions();
  const auto function = std::ranges::find(pci, device.pci_address, &gpu::PciFunction::address);
  return (function == pci.end() || function->answers) &&
         VerdictOf(facts, device).outcome != CudaVerdict::Outcome::kFailed;
}

size_t CountHealthy(const Facts& facts) {
  return std::ranges::count_if(WholeGpus(facts), [&](const gpu::Device& device) { return IsHealthy(facts, device); });
}

Verdict JudgeHardware(const Facts& facts) {
  Verdict verdict;
  Strings elsewhere;
  size_t ours = 0;
  for (const gpu::PciFunction& function : facts.Functions()) {
    if (!function.IsGpu()) continue;
    if (function.IsPassedThrough()) {
      elsewhere.push_back(Format("{} is bound to {}", function.address, function.driver));
    } else if (function.answers) {
      ++ours;
    } else {
      verdict.findings.push_back({
          .reason = reason::kGpuFallenOffBus,
          .cause = Format("the GPU at {} no longer answers on the PCI bus", function.address),
          .evidence = {Format("/sys/bus/pci/devices/{}/config reads as all ones", function.address)},
          .fix =
              "drain and power-cycle the node; if it happens again, have power, cooling and the card's seating checked",
      });
    }
  }
  if (!elsewhere.empty()) {
    verdict.findings.push_back({
        .reason = reason::kGpuUsedElsewhere,
        .severity = Severity::kInfo,
        .cause = Format("{} set aside for virtual machines, and left alone", Count(elsewhere.size(), "GPU")),
        .evidence = elsewhere,
        .fix =
            "none if that is intended; a node with no other GPU can be labelled nvidia.com/gpu.deploy.operands=false",
    });
  }
  // Sandboxes and WSL hide the PCI bus, but have a working NVML.
  if (ours == 0 && verdict.findings.empty()) ours = facts.inventory.devices.size();
  if (ours == 0 && verdict.findings.empty()) {
    return Verdict::Blocked({
        .reason = reason::kNoGpuFound,
        .cause = "this machine has no NVIDIA GPU",
        .evidence = {facts.pci ? "no PCI function has vendor 10de and class 0300 or 0302" : facts.pci.error().message},
        .fix = "if it should have one, check the card's seating and power, or the virtual machine's pass-through",
    });
  }
  verdict.ready = ours > 0;
  verdict.message = Format("{} found", Count(ours, "GPU"));
  return verdict;
}

Verdict JudgeRuntime(const Facts& facts) {
  const std::map<api::Injection, std::string> ways = {
      {api::Injection::kNone, ""},
      {api::Injection::kCdi, "the runtime reports that CDI is on"},
      {api::Injection::kMounts, "GPUs go into containers as plain mounts"},
      {api::Injection::kHostCdi, "GPUs go into containers by the host's own CDI spec"},
      {api::Injection::kHostRuntime, "GPUs go into containers through the host's own toolkit"},
  };
  return {
      .ready = facts.plan.injection != api::Injection::kNone,
      .message = ways.at(facts.plan.injection),
      .findings = facts.plan.findings,
  };
}

Verdict JudgeMig(const Facts& facts) {
  Strings split;
  for (const gpu::Device& device : facts.inventory.devices) {
    if (device.mig_enabled) split.push_back(Describe(device));
  }
  if (split.empty()) return {.message = "no GPU is in MIG mode"};
  const bool any_whole = !WholeGpus(facts).empty();
  return {
      .ready = any_whole,
      .message = "the GPUs in MIG mode are left out",
      .findings = {{
          .reason = reason::kMigNotSupported,
          .severity = any_whole ? Severity::kWarning : Severity::kError,
          .cause = Format("{} in MIG mode, and only whole GPUs are served", Count(split.size(), "GPU")),
          .evidence = split,
          .fix = "turn MIG off with: nvidia-smi -i INDEX -mig 0",
      }},
  };
}

Verdict JudgeCuda(const Facts& facts) {
  if (facts.cuda.empty()) return {.message = "the check is switched off on this node"};
  Strings failures;
  size_t in_use = 0;
  for (const gpu::Device& device : WholeGpus(facts)) {
    const CudaVerdict verdict = VerdictOf(facts, device);
    if (verdict.outcome == CudaVerdict::Outcome::kFailed)
      failures.push_back(Format("{}: {}", Describe(device), verdict.error));
    if (verdict.outcome == CudaVerdict::Outcome::kInUse) ++in_use;
  }
  Verdict verdict{
      .ready = failures.size() < facts.cuda.size(),
      .message = Format("a vector addition passed on {}{}", Count(facts.cuda.size() - failures.size() - in_use, "GPU"),
                        in_use == 0 ? "" : Format("; {} in use by pods and not checked", in_use)),
  };
  if (failures.empty()) return verdict;
  verdict.findings = {{
      .reason = reason::kCudaCheckFailed,
      .cause = Format("a vector addition failed on {}, which pods will not get", Count(failures.size(), "GPU")),
      .evidence = failures,
      .fix = "look for 'NVRM: Xid' in dmesg, then reset the GPU (nvidia-smi -r) or reboot; the check repeats by itself",
  }};
  return verdict;
}

Verdict JudgeAdvertised(const Facts& facts, const api::GpuNodeSpec& spec) {
  if (!facts.dra_socket.empty()) {
    return {.message = "a DRA driver hands out the GPUs",
            .findings = {{.reason = reason::kGpuUsedElsewhere,
                          .severity = Severity::kInfo,
                          .cause = "a DRA driver hands out this node's GPUs, so they are not offered as nvidia.com/gpu",
                          .evidence = {facts.dra_socket},
                          .fix = "none if that is intended"}}};
  }
  if (!spec.device_plugin) return {.message = "the device plugin is switched off on this node"};
  if (!facts.plugin) return Verdict::Blocked(PluginFinding(facts.plugin.error()));
  return {.message = Format("the kubelet has {}", Count(CountHealthy(facts), "healthy GPU"))};
}

Verdict JudgeWorkload(const api::Proof& proof, const std::string& proof_key) {
  if (proof_key.empty()) return {.message = "the check is switched off on this node"};
  if (proof.key != proof_key) {
    return Verdict::Blocked({.reason = reason::kWorkloadCheckPending,
                             .severity = Severity::kInfo,
                             .cause = "waiting for a pod to run CUDA on this node"});
  }
  if (proof.result != api::ProofResult::kFailed) return {.message = proof.message};
  return Verdict::Blocked({
      .reason = reason::kWorkloadCheckFailed,
      .cause = "CUDA works on the host, but a pod that asked for a GPU did not get to use it",
      .evidence = {proof.message},
      .fix = "remove what the evidence names; the pod's events are in the operator's namespace, and it is tried again",
  });
}

}  // namespace greenlight::node
