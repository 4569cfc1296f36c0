#include "base/format.h"
#include "signature/advice.h"
#include "signature/rule.h"

namespace greenlight::signature {
namespace {

constexpr char kMakeFailed[] =
    R"(\*\*\* .*Error \d|Bad return status for module build|error occurred while performing)";

Finding FabricManagerDiffers(const Hit& hit) {
  return {
      .reason = reason::kFabricManagerVersionMismatch,
      .cause = Format("Fabric Manager is {}, and the driver is {}", hit.groups[0], hit.groups[1]),
      .fix = "the driver image pairs the two wrongly; choose another driver.version, or correct your own image",
  };
}

Finding BarUnassigned(const Hit& /*hit*/) {
  return {
      .reason = reason::kPciBarUnassigned,
      .cause = "the firmware or the hypervisor gave the GPU no address window",
      .fix = "enable above-4G decoding, enlarge the virtual machine's 64-bit MMIO window, or boot with pci=realloc"};
}

Finding SelinuxForbids(const Hit& /*hit*/) {
  return {.reason = reason::kSelinuxDenied,
          .cause = "SELinux forbids loading the driver's module",
          .fix =
              "turn on SELinux support in the container runtime (containerd: enable_selinux = true); the denial is "
              "in: ausearch -m avc"};
}

Finding OutOfRoom(const Hit& /*hit*/) {
  return {.reason = reason::kDriverInstallFailed,
          .cause = "the driver's install ran out of disk space or memory",
          .fix = "free space on the container runtime's disk, or raise the memory limit in driver.resources"};
}

Finding CompilerTooOld(const Hit& /*hit*/) {
  return {.reason = reason::kDriverCompilerMismatch,
          .cause = "the kernel was built with a newer compiler than the driver image uses",
          .fix =
              "use a driver that picks the kernel's compiler (535.230.02, 550.135, 565.77 or later), or set "
              "driver.usePrecompiled=true"};
}

Finding RepoUnreachable(const Hit& /*hit*/) {
  return {.reason = reason::kPackageRepoUnreachable,
          .cause = "the driver pod cannot reach the distribution's package repositories",
          .fix =
              "set HTTPS_PROXY and HTTP_PROXY in driver.env, with the proxy's CA in driver.certConfig; name a mirror "
              "in driver.repoConfig; or set driver.usePrecompiled=true"};
}

Finding HeadersMissing(const Hit& hit) {
  return {.reason = reason::kKernelHeadersMissing,
          .cause = Format("the package repositories have no headers for kernel {}", hit.context.kernel),
          .fix = "boot a kernel that they carry, add a repository that has these headers in driver.repoConfig, or " +
                 compat::HostDriverSteps(hit.context.system)};
}

Finding OsReleaseMissing(const Hit& /*hit*/) {
  return {.reason = reason::kHostOsReleaseMissing,
          .cause = "the driver's script did not find the host's release in /host-etc/os-release",
          .fix = "define RHEL_VERSION in driver.env"};
}

Finding DoesNotBuild(const Hit& hit) { return KernelIncompatible(hit.context, hit.log); }

constexpr Rule kInstallerRules[] = {
    {R"(interface version ([\d.]+\d) don't match with driver version ([\d.]+\d))", FabricManagerDiffers},
    {"Key was rejected by service|unsigned module( loading)? is (rejected|restricted)|Required key not available",
     [](const Hit& hit) { return SecureBootRejects(hit.context); }},
    {R"(is not supported by open|requires use of the NVIDIA open|NVIDIA \d+\.xx Legacy|not supported by the NVIDIA \d)",
     [](const Hit& hit) { return GpuUnsupported(hit.context); }},
    {R"(PCI I/O region assigned to your NVIDIA device is invalid|BAR\d is 0M @ 0x0)", BarUnassigned},
    {"Nouveau kernel driver is currently in use", [](const Hit& hit) { return NouveauHolds(hit.context); }},
    {"could not insert 'nvidia': Permission denied", SelinuxForbids},
    {"No space left on device|Killed signal terminated program", OutOfRoom},
    {R"(could not insert 'nvidia.peermem'|peermem\S*: error:|failed to load nvidia-peermem)",
     [](const Hit& hit) { return PeermemFailed(hit.context); }},
    {"error: unrecognized command.line option", CompilerTooOld, kMakeFailed},
    {R"(GPL-incompatible module \S+ uses GPL-only symbol|ERROR: modpost:)", DoesNotBuild},
    {R"(\.[ch]:\d+(:\d+)?: (fatal )?error: )", DoesNotBuild, kMakeFailed},
    {"Failed to fetch|Temporary failure resolving|failed to reach RHEL package|Failed to download metadata|"
     "Failed to update package cache",
     RepoUnreachable},
    {"Could not resolve Linux kernel version|Unable to find a match: kernel-|Unable to locate package linux-",
     HeadersMissing},
    {"RHEL_VERSION: unbound variable", OsReleaseMissing},
};

}  // namespace

std::span<const Rule> InstallerRules() { return kInstallerRules; }

}  // namespace greenlight::signature
