#include "signature/advice.h"

#include "base/format.h"
#include "compat/kernels.h"

namespace greenlight::signature {
namespace {

std::string Named(std::string_view noun, const std::string& name) {
  return name.empty() ? Format("the {}", noun) : Format("{} {}", noun, name);
}

}  // namespace

Finding KernelIncompatible(const Context& context, std::string_view log) {
  const std::string release = compat::ReleaseThatBuilds(context.driver, context.kernel, context.device_ids, log);
  return {
      .reason = reason::kDriverKernelIncompatible,
      .cause =
          Format("{} does not build on {}", Named("driver", context.driver.version), Named("kernel", context.kernel)),
      .fix = release.empty()
                 ? "boot the previous kernel, or set driver.version to a release that is newer than the kernel"
                 : Format("set driver.version={}, or boot the previous kernel", release),
  };
}

Finding GpuUnsupported(const Context& context) {
  Finding finding{
      .reason = reason::kGpuUnsupportedByDriver,
      .cause = Format("{} is the wrong branch or module type for this GPU", Named("driver", context.driver.version)),
      .fix =
          "GPUs up to Volta need proprietary modules and branch 580 or older; Grace Hopper and Blackwell need open "
          "modules. Set driver.version and driver.kernelModuleType to match",
  };
  if (const compat::Driver right = compat::DefaultDriver(context.device_ids);
      !context.device_ids.empty() && right != context.driver) {
    finding.fix =
        Format("give this node driver {} with the {} kernel modules (driver.version, driver.kernelModuleType)",
               right.version, right.module_type);
  }
  return finding;
}

Finding SecureBootRejects(const Context& /*context*/) {
  return {
      .reason = reason::kSecureBootRejectsModule,
      .cause = "the kernel loads only signed modules, and the driver's have no signature that it trusts",
      .fix =
          "use signed modules (driver.usePrecompiled=true, or the distribution's packages on the host), sign them "
          "with an enrolled key, or turn Secure Boot off",
  };
}

Finding NouveauHolds(const Context& context) {
  const compat::Family family = compat::FamilyOf(context.system);
  const std::map<compat::Family, std::string> rebuild = {{compat::Family::kDebian, " (update-initramfs -u)"},
                                                         {compat::Family::kRedHat, " (dracut --force)"},
                                                         {compat::Family::kSuse, " (dracut --force)"},
                                                         {compat::Family::kOther, ""}};
  return {
      .reason = reason::kNouveauLoaded,
      .cause = "nouveau holds the GPU, so NVIDIA's driver cannot have it",
      .fix = Format("write 'blacklist nouveau' into /etc/modprobe.d/nouveau.conf, rebuild the initramfs{} and reboot",
                    rebuild.at(family)),
  };
}

Finding HostDriverConflicts(const Context& /*context*/) {
  return {
      .reason = reason::kHostDriverConflict,
      .cause = "the host has a driver of its own, whole or in part, beside the driver pod's",
      .fix =
          "keep one of them: purge the host's NVIDIA packages and reboot, or complete the host's driver and label the "
          "node nvidia.com/gpu.deploy.driver=false",
  };
}

Finding PeermemFailed(const Context& /*context*/) {
  return {
      .reason = reason::kPeermemLoadFailed,
      .cause =
          "GPUDirect RDMA is off: the network driver is missing, or is not the one that nvidia-peermem was built for",
      .fix =
          "install the network driver (MOFED or DOCA), then empty the node and delete its driver pod to rebuild; or "
          "use DMA-BUF and set driver.rdma.enabled=false",
  };
}

}  // namespace greenlight::signature
