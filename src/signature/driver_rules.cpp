#include "base/format.h"
#include "base/version.h"
#include "signature/advice.h"
#include "signature/rule.h"

namespace greenlight::signature {
namespace {

void Adopt(const Finding& advice, Finding& finding) {
  finding.cause = advice.cause;
  finding.fix = advice.fix;
}

// An error in a kernel header names the driver's file only on the lines before it.
std::optional<Strings> ReadCompileError(const Place& place) {
  if (!Matches(place.Near(6, 12), R"(\.[ch]:\d+(:\d+)?:\s?(fatal )?error)") ||
      Matches(place.Quote(), "No space left|conftest\\w*\\.c:"))
    return std::nullopt;
  if (!Matches(
          place.Near(1200, 0),
          R"(/nvidia[-/](\w+/)?\d{3}\.|NVIDIA-Linux-|/kernel(-open)?/(nvidia|common)|\bnvidia(-\w+)?/(nv|uvm|os-|linux)|common/inc/)")) {
    return std::nullopt;
  }
  return Strings{Matches(place.Lead(), "peermem") ? "peermem" : ""};
}

std::optional<Strings> ReadCompilers(const Place& place) {
  const auto majors =
      Capture(place.Onward(400), R"(built by: [^\n]*?\) (\d+)\.(?s:.*?)You are using: [^\n]*?\) (\d+)\.)");
  return majors && ParseInt(majors->at(0)) > ParseInt(majors->at(1)) ? majors : std::nullopt;
}

bool RecommendRelease(const Case& found, Finding& finding) {
  if (std::ranges::all_of(found.primary.samples, [](const Sighting& each) { return each.Detail(0) == "peermem"; }))
    return false;
  Context context = found.context;
  std::string log;
  for (const Sighting& sample : found.primary.samples) log += sample.quote;
  if (log.contains("GPL-")) context.driver.module_type = compat::kProprietary;
  // GCC's quotes follow the locale.
  for (const char* quote : {"\u2018", "\u2019"}) {
    for (size_t at = log.find(quote); at != std::string::npos; at = log.find(quote, at)) log.replace(at, 3, "'");
  }
  Adopt(KernelIncompatible(context, log), finding);
  return true;
}

bool RecommendCompiler(const Case& found, Finding& finding) {
  const std::string& version = found.context.driver.version;
  const std::string wanted = found.Detail("compilers_differ");
  if (found.context.install == Install::kHost) {
    finding.fix = Format("install the kernel's compiler{}, and build again", wanted.empty() ? "" : ", gcc-" + wanted);
  } else if (!version.empty() && !IsAtLeast(version, "535.230.02")) {
    finding.fix =
        "set driver.version=535.309.01, whose build picks the kernel's compiler, or set driver.usePrecompiled=true";
  }
  return true;
}

bool RecommendForGpu(const Case& found, Finding& finding) {
  Context context = found.context;
  const std::string quote = Lower(found.primary.samples[0].quote);
  if (quote.contains("by open") || quote.contains("gsp")) context.driver.module_type = compat::kOpen;
  if (quote.contains("requires use")) context.driver.module_type = compat::kProprietary;
  Adopt(GpuUnsupported(context), finding);
  if (!context.device_ids.empty()) return true;
  if (!context.driver.module_type.empty()) {
    finding.fix = Format("use the {0} kernel modules on this node: driver.kernelModuleType={0}",
                         context.driver.module_type == compat::kOpen ? compat::kProprietary : compat::kOpen);
  } else if (const std::string branch = found.primary.samples[0].Detail(0); !branch.empty()) {
    finding.fix = Format("use a driver of the branch {} on this node, by driver.version", branch);
  }
  return true;
}

bool RecommendBlacklist(const Case& found, Finding& finding) {
  Adopt(NouveauHolds(found.context), finding);
  return true;
}

bool RecommendForSystem(const Case& found, Finding& finding) {
  const auto parts = Capture(found.primary.samples[0].Detail(0), R"(-([a-z]+)(\d[\d.]*)?$)");
  if (!parts) return true;
  const compat::System system{parts->front(), parts->size() > 1 ? parts->back() : ""};
  if (compat::HasAnyImages(system)) {
    finding.fix = Format("set driver.version to one that is published for {}, or {}", Join(*parts, ""),
                         compat::HostDriverSteps(system));
  } else {
    finding.fix = Format("NVIDIA publishes no driver image for {}: {} and set driver.enabled=false", system.id,
                         compat::HostDriverSteps(system));
  }
  return true;
}

// Between a driver pod's module and one that the host loaded, the log itself does not tell.
bool LoadedIsAnothers(const Case& found, Finding& /*finding*/) {
  const std::string loaded = found.Detail("loaded_version");
  const std::string wanted = found.Detail("wanted_version");
  return !loaded.empty() && !wanted.empty() && loaded != wanted;
}

bool GoesOnAndOn(const Case& found, Finding& /*finding*/) {
  const Sightings* done = found.Find("installed|validated|peermem_loaded");
  if (done != nullptr && done->last > found.primary.last) return false;
  return !IsStillComingUp(found) && (found.primary.count >= 3 || found.Has("waiting_pod"));
}

bool WasNotRetriedWell(const Case& found, Finding& /*finding*/) {
  const Sightings* later = found.Find("building|installed");
  return later == nullptr || later->last < found.primary.last || found.Has("repo_fatal");
}

constexpr char kOtherModule[] = R"(insert '?(vbox|zfs|wire|v4l|vm[mn]|evdi|lustre|wl\b))";

constexpr Sign kDriverSigns[] = {
    {"wanted_version", "starting installation of nvidia driver version", R"(driver version (\d{3}\.[\d.]*\d))"},
    {"loaded_version", "nvrm version nvidia unix", R"(Kernel Module (?:for \w+ )?(\d{3}\.[\d.]*\d))"},
    {"building", "compiling nvidia driver|building kernel modules"},
    {"make_failed",
     R"(make \d? ~ error [12]|bad return status for module build|error occurred while performing the step building)"},
    {"modpost", "gpl incompatible module nvidia|error modpost ~ nvidia [a-z]{0,8} ko undefined"},
    {.name = "compile_error", .phrase = R"([ch] \d{1,8} (fatal)? error)", .read = ReadCompileError},
    {"unknown_option", "error unrecognized command line option [fm]|error unrecognized argument in option",
     R"(option \W{0,3}(-[\w=-]+))"},
    {.name = "compilers_differ", .phrase = "the kernel was built by", .read = ReadCompilers},
    {"no_room", "no space left on device|killed signal terminated program", nullptr, nullptr, "watcher|inotify"},
    {"no_headers",
     "could not resolve linux kernel version|unable to find a match kernel|no match for argument kernel "
     "(devel|headers|core)|"
     "unable to locate package linux (headers|image|modules)|no package kernel (devel|headers) ~ available"},
    {"no_host_headers", "kernel headers for kernel ~ cannot be found|unable to find the kernel source tree"},
    {"repo_fatal",
     "e failed to fetch|failed to reach rhel package repositories|failed to update package cache|"
     "error failed to download metadata for repo|e the repository ~ (is not signed|no longer has a release|does not "
     "have a release)|"
     "cannot find a valid baseurl for repo",
     nullptr, nullptr, "W: Failed"},
    {"repo_trouble",
     "failed to fetch http|clearsigned file isnt valid|temporary failure resolving|could not resolve host|curl error "
     "\\d|"
     "failed to download metadata for repo|could not retrieve mirrorlist"},
    {"image_missing",
     "(pull (and unpack)? image|resolve reference|manifest for|reading manifest) ~ driver ~~ (not found|manifest "
     "unknown)",
     R"(([\w.:/-]+/driver:[\w.-]*\w))", R"(/driver\b)"},
    {"image_refused", "failed to pull image ~ (nvidia|greenlight)", R"re(pull image "?([\w.:/@-]*\w))re", nullptr,
     "/driver[:@].*(not found|manifest unknown|NotFound)"},
    {"image_backoff", "back off pulling image [a-z0-9]{0,60}? nvidia driver \\d", R"(([\w.:/-]+/driver:[\w.-]*\w))"},
    {"key_rejected",
     "key was rejected by service|loading of unsigned module is rejected|loading of module with unavailable key is "
     "rejected|"
     "unsigned module loading is restricted|required key not available",
     nullptr, nullptr, kOtherModule},
    {"load_not_permitted", "(kernel module load error|could not insert nvidia) operation not permitted"},
    {"secure_boot", "secure boot (is)? enabled|kernel is locked down"},
    {"nouveau_stays",
     "failed to unload nouveau|nouveau kernel driver is currently in use|module nouveau is in use|kernel driver in use "
     "nouveau|"
     "already bound to nouveau"},
    {"nouveau_unloaded", "successfully unloaded nouveau|kernel driver in use nvidia"},
    {"nouveau_loaded", R"(nouveau \d{7,9}|nouveau 0000)"},
    {"probe_not_called", R"(nvidia probe routine was not called for \d)"},
    {"wrong_gpu",
     "is not supported by open|does not include the required gpu|requires use of the nvidia open|"
     R"(supported through the nvidia \d{3,5} xx legacy|not supported by the nvidia \d{5,9} driver release|)"
     R"(nvidia \d{5,9} driver release will ignore)",
     R"(NVIDIA (\d{3})\.xx)"},
    {"in_use", "could not unload nvidia driver kernel modules|unable to cleanup driver modules"},
    // Also printed at every restart of a driver pod that goes well.
    {"already_loaded", "nvidia driver module is already loaded"},
    {"installer_meets_module", "nvidia kernel module nvidia [a-z]{0,8} appears to already be loaded"},
    {"host_packages",
     R"(ii (nvidia (driver|dkms|kernel|headless)|linux modules nvidia) \d|nvidia (srv)? \d{5,9} \d ~ x8664 installed|)"
     R"((apt|apt get|dnf|yum) install (y)? (nvidia driver|cuda drivers)|ubuntu drivers (auto)? install|kmod nvidia|updates dkms nvidia ko)"},
    {"host_display", R"(nvidia drm \d{5,7}|in use by nvidia drm)"},
    {"upgrade_failed", "upgrade failed", nullptr, "gpu-driver-upgrade|gpu.driver.upgrade",
     R"((?-i:UPGRADE FAILED)|=\S*upgrade-failed.*(kubectl|jsonpath)|upgrades_failed)"},
    {"upgrade_blocked",
     "failed to delete workload pods on the node for the driver upgrade|"
     "failed to drain the node|cannot evict pod as it would violate",
     nullptr, "nvidia|gpu|driver"},
    {"upgrade_paused", "paused for driver upgrade", nullptr, nullptr, "Changing|Shutting|Current value|label node"},
    {"upgrading", "gpu driver upgrade|upgrade policy|auto (drain|eviction)"},
    {"no_os_release", "rhel (major)? version unbound variable"},
    {"version_mismatch",
     "driver library version mismatch|nvrm api mismatch|nvml error lib rm version mismatch|"
     "unsupported display driver cuda driver combination|kernel version \\d{5,9} does not match dso version",
     R"(client has the version ([\d.]*\d).*?module has the version ([\d.]*\d))"},
    {"hook_lacks_library",
     "load library failed lib(nvidia ml|cuda) so 1|(failed to locate|error locating) lib(cuda|nvidia ml) so|"
     "nvidia container cli ~ libnvidia ml so 1 cannot open",
     nullptr, nullptr, "Ignoring|level=warn"},
    {"host_has_library", "libnvidia ml so 1 libc6"},
    {"driver_not_validated", "failed to validate the driver retrying"},
    {"unknown_pci",
     "error creating symlinks ~~ (failed to find device with id|unable to get device name)|"
     "(error constructing nvidia pci device|failed to get gpu information) ~ unable to get (device|class) name",
     R"(with id '?([0-9a-f]{4}))"},
    {"load_denied", "(could not insert nvidia|kernel module load error) permission denied"},
    {"avc_denial", "avc denied", nullptr, R"(avc: denied[^\n]*nvidia)", "permissive=1"},
    {"nvml_denied", "failed to initialize nvml insufficient permissions|nvml error insufficient permissions"},
    {"enforcing",
     "getenforce ~ enforcing|selinux (is|status|mode|set to|in)? (enforcing|enabled)|current mode enforcing"},
    {"peermem_fails",
     "could not insert nvidia peermem|failed to load nvidia peermem module|nvidia peermem (disagrees about|unknown "
     "symbol)|"
     R"(nvidia peermem c \d{1,8} (fatal)? error)"},
    {"awaits_mofed", "waiting for (mofed to be installed|mellanox ofed and nvidia drivers)"},
    {"peermem_loaded", "successfully loaded nvidia peermem"},
    {"smi_fails",
     "nvidia smi has failed because it couldnt communicate|nvml error driver not loaded|no devices were found", nullptr,
     "nvidia|nvml"},
};

constexpr char kHostConflictFix[] =
    "keep one of them. To use the host's, set driver.enabled=false; or purge the NVIDIA packages on {node|the host} "
    "and reboot";
constexpr char kStuckFix[] =
    "on {node|the node}, find the holder with 'fuser -v /run/nvidia/driver/dev/nvidia*' and stop it, or set "
    "driver.upgradePolicy.drain.enable=true; "
    "then: kubectl label node {node|NODE} --overwrite nvidia.com/gpu-driver-upgrade-state=upgrade-required";
constexpr char kNoHeaders[] = "the package repositories have no headers for kernel {kernel}";

constexpr Rule kDriverRules[] = {
    {reason::kDriverImageNotFound, "image_missing", "the registry has no image {0}", nullptr, "", RecommendForSystem},
    {reason::kImagePullFailed, "image_refused !image_missing !validated", "the node cannot pull {0}"},
    {reason::kImagePullFailed, "image_backoff !image_missing", "the node cannot pull {0}",
     "the registry's answer is in the pod's events: kubectl -n {namespace|NAMESPACE} describe pod -l "
     "app=nvidia-driver-daemonset",
     "", nullptr, true},
    {reason::kPackageRepoUnreachable, "repo_fatal installer"},
    {reason::kPackageRepoUnreachable, "repo_trouble installer no_headers|driver_pod_failing", nullptr, nullptr, "",
     WasNotRetriedWell},
    {reason::kKernelHeadersMissing, "no_headers nvidia|installer", kNoHeaders, nullptr, "PackageRepoUnreachable"},
    {reason::kKernelHeadersMissing, "no_host_headers nvidia", "the host lacks the headers of its kernel",
     "install linux-headers-{kernel|$(uname -r)} or kernel-devel-{kernel|$(uname -r)}, and build again"},
    {reason::kDriverInstallFailed, "no_room installer make_failed|building !installed",
     "the driver's install ran out of disk space or memory",
     "free space on the container runtime's disk, or raise the memory limit in driver.resources"},
    {reason::kDriverCompilerMismatch, "unknown_option nvidia|installer",
     "the kernel was built with gcc {compilers_differ.0}, and the driver's build uses gcc {compilers_differ.1}",
     nullptr, "", RecommendCompiler},
    {reason::kDriverCompilerMismatch,
     "compilers_differ +make_failed nvidia !modpost !compile_error !no_room !installed",
     "the kernel was built with gcc {0}, and the driver's build uses gcc {1}", nullptr, "", RecommendCompiler},
    {reason::kDriverKernelIncompatible, "modpost|compile_error", nullptr, nullptr, "", RecommendRelease},
    {reason::kSecureBootRejectsModule, "key_rejected nvidia"},
    {reason::kSecureBootRejectsModule, "load_not_permitted +secure_boot"},
    {reason::kSelinuxDenied, "load_denied +avc_denial"},
    {reason::kSelinuxDenied, "load_denied|avc_denial"},
    {reason::kSelinuxDenied, "nvml_denied +enforcing"},
    {reason::kNouveauLoaded, "nouveau_stays !nouveau_unloaded", nullptr, nullptr, "", RecommendBlacklist},
    {reason::kNouveauLoaded, "probe_not_called +nouveau_loaded|nouveau_stays", nullptr, nullptr, "",
     RecommendBlacklist},
    {reason::kGpuUnsupportedByDriver, "wrong_gpu", nullptr, nullptr, "", RecommendForGpu},
    {reason::kHostDriverConflict, "in_use|installer_meets_module +host_packages|host_display installer !upgrade_failed",
     nullptr, kHostConflictFix},
    {reason::kHostDriverConflict, "already_loaded +host_packages|host_display !installed !validated", nullptr,
     kHostConflictFix},
    {reason::kHostDriverConflict, "in_use|installer_meets_module +loaded_version !upgrading",
     "the host has loaded driver {loaded_version.0}, and the driver pod brings {wanted_version.0}", kHostConflictFix,
     "", LoadedIsAnothers},
    {reason::kHostDriverConflict, "in_use +host_packages", nullptr, kHostConflictFix},
    {reason::kHostDriverConflict, "installer_meets_module installer", nullptr, kHostConflictFix},
    {reason::kDriverUpgradeStuck, "upgrade_failed|upgrade_blocked +in_use", nullptr, kStuckFix},
    {reason::kDriverUpgradeStuck, "upgrade_failed|upgrade_blocked",
     "the driver's upgrade has failed or cannot empty the node", kStuckFix,
     "DriverKernelIncompatible DriverCompilerMismatch KernelHeadersMissing PackageRepoUnreachable DriverImageNotFound"},
    {reason::kDriverUpgradeStuck, "in_use upgrading !host_packages !installed", nullptr, kStuckFix},
    {reason::kDriverUpgradeStuck, "upgrade_paused !installing !validated",
     "an interrupted driver upgrade has left the node's deploy labels paused",
     "restart the driver pod on {node|the node}; if they stay, set each nvidia.com/gpu.deploy.* label that is paused "
     "back to true",
     kNoDriver},
    {reason::kDriverUpgradeStuck, "in_use !installed !host_packages !host_display", nullptr, kStuckFix, kNoDriver},
    {reason::kHostOsReleaseMissing, "no_os_release"},
    {reason::kDriverVersionMismatch, "version_mismatch",
     "the driver's libraries are {0}, and the loaded kernel module is {1}",
     "drain and reboot {node|the node}, and keep NVIDIA's packages out of unattended upgrades", "HostDriverConflict"},
    {reason::kUnknownPciDevice, "unknown_pci",
     "NVIDIA's validator has no name for the PCI function 10de:{0}, and takes that for a fatal error"},
    {reason::kDriverLibraryNotFound, "hook_lacks_library +host_has_library",
     "the host has the driver's libraries, and the toolkit looks under another root",
     "point the toolkit at the host's driver: set driver.enabled=false and restart the toolkit's pod, or write root = "
     "\"/\" into its config.toml"},
    {reason::kDriverLibraryNotFound, "hook_lacks_library", nullptr, nullptr, kNoDriver},
    {reason::kDriverLibraryNotFound, "driver_not_validated !validated !installing !driver_pod_failing", nullptr,
     nullptr, kNoDriver, GoesOnAndOn},
    {reason::kPeermemLoadFailed, "peermem_fails"},
    {reason::kPeermemLoadFailed, "awaits_mofed !peermem_loaded", nullptr, nullptr, "no-driver HostOsReleaseMissing",
     GoesOnAndOn},
    {reason::kDriverNotLoaded, "smi_fails|driver_pod_failing !validated", "the node has no working driver",
     "get the whole log of the driver pod (kubectl -n {namespace|NAMESPACE} logs POD --all-containers --previous), and "
     "the node's dmesg",
     "no-driver GpuFallenOffBus FabricManagerVersionMismatch HostOsReleaseMissing PeermemLoadFailed", nullptr, true},
};

}  // namespace

Chapter DriverChapter() { return {kDriverSigns, kDriverRules}; }

}  // namespace greenlight::signature
