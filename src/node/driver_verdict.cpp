#include "node/verdicts.h"

namespace greenlight::node {
namespace {

std::string InstallCommand(const StringMap& os_release) {
  const std::string_view id = Lookup(os_release, "ID");
  if (id == "ubuntu") return "ubuntu-drivers install --gpgpu";
  if (id == "debian") return "apt install linux-headers-$(uname -r) nvidia-driver libcuda1 nvidia-smi, from non-free";
  return "your distribution's packages, or NVIDIA's";
}

std::optional<Finding> Nouveau(const Facts& facts) {
  for (const gpu::PciFunction& function : facts.Functions()) {
    if (!function.IsGpu() || function.driver != "nouveau") continue;
    return Finding{
        .reason = reason::kNouveauLoaded,
        .cause = "nouveau holds the GPU, so NVIDIA's driver cannot have it",
        .evidence = {Format("/sys/bus/pci/devices/{}/driver points to nouveau", function.address)},
        .fix = Format("{}write 'blacklist nouveau' into /etc/modprobe.d/nouveau.conf, rebuild the initramfs and reboot",
                      facts.install ? "" : "install NVIDIA's driver, "),
    };
  }
  return std::nullopt;
}

Finding MissingLibrary(const Facts& facts, const api::GpuNodeSpec& spec, std::string_view library) {
  const std::string searched =
      Format("no {} under {}", library,
             facts.install ? facts.install->root : Join(driver::Roots({.install_dir = spec.driver_install_dir}), ", "));
  if (!facts.install && !facts.module.IsLoaded()) {
    return {
        .reason = reason::kDriverNotInstalled,
        .cause = "this node has no NVIDIA driver",
        .evidence = {"the nvidia kernel module is not loaded", searched},
        .fix = Format("install the driver on the host ({}); the node then comes up by itself",
                      InstallCommand(facts.identity.os_release)),
    };
  }
  return {
      .reason = reason::kDriverLibraryNotFound,
      .cause = Format("the driver is incomplete: it lacks {}", library),
      .evidence = {searched},
      .fix =
          Format("install the libraries of driver {}, or point hostPaths.driverInstallDir at the folder that has them",
                 facts.module.IsLoaded() ? facts.module.version : facts.install->version),
  };
}

Finding NotLoaded(std::string_view module, Strings evidence) {
  return {
      .reason = reason::kDriverNotLoaded,
      .cause = Format("the driver is installed, but its kernel module {} is not loaded", module),
      .evidence = std::move(evidence),
      .fix = Format("run 'modprobe {}' and read dmesg; the module must be built for the running kernel, and signed "
                    "under Secure Boot",
                    module),
  };
}

std::optional<Finding> Blocker(const Facts& facts, const api::GpuNodeSpec& spec) {
  if (facts.inventory.devices.empty()) {
    if (std::optional<Finding> nouveau = Nouveau(facts)) return nouveau;
  }
  if (!facts.install) return MissingLibrary(facts, spec, "libnvidia-ml.so.1");
  const driver::Install& install = *facts.install;
  if (facts.module.IsLoaded() && !install.version.empty() && facts.module.version != install.version) {
    return Finding{
        .reason = reason::kDriverVersionMismatch,
        .cause = "the driver's files were changed while the old kernel module stayed loaded",
        .evidence = {Format("the loaded module is {}, the libraries are {}", facts.module.version, install.version)},
        .fix = "drain and reboot the node, and keep NVIDIA's packages out of unattended upgrades",
    };
  }
  if (!install.HasLibrary("libcuda.so.1")) return MissingLibrary(facts, spec, "libcuda.so.1");
  if (!facts.module_load) {
    return NotLoaded(facts.module.IsLoaded() ? "nvidia-uvm" : "nvidia", {facts.module_load.error().message});
  }
  if (!facts.device_nodes) return HostChangeFailed(facts.device_nodes.error(), Severity::kError);
  if (facts.inventory.error.empty()) return std::nullopt;
  if (!facts.module.IsLoaded()) return NotLoaded("nvidia", {facts.inventory.error});
  return Finding{
      .reason = reason::kDriverNotResponding,
      .cause = "the driver is loaded, but NVML does not start",
      .evidence = {facts.inventory.error},
      .fix = "look for 'NVRM' in dmesg; a driver that hangs takes a reboot",
  };
}

// GPUs that are on the bus, but that NVML cannot open.
std::optional<Finding> NotInitialized(const Facts& facts) {
  Strings evidence;
  for (const gpu::PciFunction& function : facts.Functions()) {
    if (!function.IsGpu() || function.IsPassedThrough() || !function.answers) continue;
    if (std::ranges::count(facts.inventory.devices, function.address, &gpu::Device::pci_address) > 0) continue;
    evidence.push_back(Format("NVML does not show {} (10de:{}, kernel driver: {})", function.address,
                              function.device_id, function.driver.empty() ? "none" : function.driver));
  }
  if (evidence.empty() && std::ranges::count(facts.inventory.devices, "", &gpu::Device::error) > 0) return std::nullopt;
  for (const gpu::Device& device : facts.inventory.devices) {
    if (!device.error.empty()) evidence.push_back(Format("GPU {}: {}", device.index, device.error));
  }
  return Finding{
      .reason = reason::kGpuNotInitialized,
      .cause = Format("driver {} has not brought up every GPU", facts.inventory.driver_version),
      .evidence = evidence,
      .fix = "look for 'NVRM' in dmesg, which says whether the driver is wrong for that GPU or the GPU has failed",
  };
}

}  // namespace

Verdict JudgeDriver(const Facts& facts, const api::GpuNodeSpec& spec) {
  if (std::optional<Finding> blocker = Blocker(facts, spec)) return Verdict::Blocked(std::move(*blocker));
  const size_t open = std::ranges::count(facts.inventory.devices, "", &gpu::Device::error);
  Verdict verdict{.ready = open > 0,
                  .message = Format("driver {} answers for {}", facts.inventory.driver_version, Count(open, "GPU"))};
  if (std::optional<Finding> finding = NotInitialized(facts)) verdict.findings.push_back(std::move(*finding));
  return verdict;
}

}  // namespace greenlight::node
