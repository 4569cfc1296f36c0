#include "base/format.h"
#include "signature/rule.h"

namespace greenlight::signature {
namespace {

constexpr char kAddress[] = R"(\b((?:[0-9a-f]{4})?[0-9a-f]{4}:[0-9a-f]{2}:[0-9a-f]{2}(?:\.\d)?)\b)";
constexpr char kXid[] = R"(Xid \((?:PCI:)?[^)]*\): (\d+)|Xid[= ](\d+))";

struct XidMeaning {
  int number;
  const char* meaning;
  const char* action;
};

constexpr char kReset[] =
    "drain the node and reset the GPU (nvidia-smi -r), or reboot; have it replaced if the error returns";
constexpr char kRestartJob[] =
    "restart the job, and debug it with compute-sanitizer if that repeats; the GPU is not at fault";
constexpr XidMeaning kXids[] = {
    {13, "an exception in the application's code", kRestartJob},
    {31, "an illegal memory access by the application", kRestartJob},
    {43, "an application's fault that stopped its work", kRestartJob},
    {45, "the clean-up after a job that was ended", kRestartJob},
    {48, "an uncorrectable memory error", kReset},
    {62, "a halt of the GPU's own controller", kReset},
    {63, "a memory row that was marked for remapping",
     "reset the GPU (nvidia-smi -r) when it is idle, so that the remapping takes effect"},
    {64, "a memory row that could not be remapped", "drain the node, and have the GPU replaced"},
    {68, "a fault in the video decoder's work", kRestartJob},
    {74, "an NVLink error", "reset the GPU or reboot, and have the link's hardware checked if the error returns"},
    {92, "a high rate of corrected memory errors",
     "run 'dcgmi diag -r 3' when the GPU is idle, and have it replaced if that fails"},
    {94, "a memory error that hit one application",
     "restart the job, and reset the GPU (nvidia-smi -r) when it is idle"},
    {95, "a memory error that hit all applications", kReset},
    {109, "a time-out in switching between applications", kRestartJob},
    {119, "a time-out of the GPU's firmware", kReset},
    {120, "an error of the GPU's firmware", kReset},
    {140, "a memory error that the driver could not recover from", kReset},
};

bool ExplainXid(const Case& found, Finding& finding) {
  for (const Sighting& sample : found.primary.samples) {
    const auto number = ParseInt(sample.Detail(0));
    // It only says what to do about another.
    if (!number || (number == 154 && &sample != &found.primary.samples.back())) continue;
    if (number == 154 && found.Has("off_bus")) return false;
    const auto* known = std::ranges::find(kXids, *number, &XidMeaning::number);
    const bool is_known = known != std::end(kXids);
    finding.evidence[0] = sample.quote;
    finding.cause = Format("the driver reported Xid {}{}", *number, is_known ? Format(", {}", known->meaning) : "");
    finding.fix = is_known ? known->action : kReset;
    if (found.Has("marked_unhealthy")) {
      finding.fix += ". Then restart the device plugin's pod, which never offers a marked GPU again";
    } else if (is_known && known->action == kRestartJob) {
      finding.severity = Severity::kInfo;
    }
    break;
  }
  return true;
}

bool NameFabricManager(const Case& found, Finding& finding) {
  const Context& context = found.context;
  if (found.Has("installer") && !found.Has("no_fabric_unit")) {
    finding.fix =
        "with a driver pod, look in its log for why Fabric Manager did not start; images from before 2022 have none. "
        "With a host driver, " +
        compat::FabricManagerSteps(context.system, context.driver.version);
  } else {
    finding.fix = compat::FabricManagerSteps(context.system, context.driver.version);
  }
  finding.fix += "; then: systemctl enable --now nvidia-fabricmanager";
  return true;
}

bool NameMatchingFabricManager(const Case& found, Finding& finding) {
  const std::string driver = found.primary.samples[0].Detail(1);
  if (found.Has("installer")) {
    finding.fix = Format(
        "the driver image pairs the two wrongly; set driver.version to another release{}, or correct your own image",
        driver.empty() ? "" : " than " + driver);
  } else if (!driver.empty()) {
    finding.fix = compat::FabricManagerSteps(found.context.system, driver) +
                  "; hold both packages at that version, and run: systemctl restart nvidia-fabricmanager";
  }
  return true;
}

// The kernel often tries again, and succeeds.
bool DriverLacksGpu(const Case& found, Finding& /*finding*/) {
  return found.Has("probe_failed") || found.Has("smi_fails");
}

constexpr Sign kHardwareSigns[] = {
    {"no_bar", R"(pci io region assigned to your nvidia device is invalid|nvrm bar\d is 0m 0x0)", kAddress},
    {"bar_unassigned", R"(bar \d ~ (failed to assign|no space for|cant assign))", kAddress, "64bit pref"},
    {"probe_failed", "nvidia probe routine failed|none of the nvidia (devices|graphics adapters) were initialized"},
    {"off_bus",
     "(has|had) fallen off the bus|gpu fallen off the bus|xid (pci)? [0-9a-f]{8,9}? 79 [a-z]|xid 79 on device|gpu is "
     "lost|"
     "unable to determine the device handle for gpu ~ (unknown error|gpu is lost|not found)",
     kAddress},
    {"gpu_xid",
     R"(xid (pci [0-9a-f]{8}|critical error xid) ([1-9]|1[0-24-9]|2\d|3[02-9]|4[0-246-9]|5\d|6[0-79]|7[0-8]|[89]\d|10[0-8]|1[1-9]\d) [a-z])",
     kXid, nullptr, "SXid"},
    {"job_xid", "xid (pci [0-9a-f]{8}|critical error xid) (13|31|43|45|68|109) [a-z]", kXid},
    {"marked_unhealthy",
     "(nvidia com [a-z0-9]{3,20}?|gpu) device marked unhealthy|marking (device as unhealthy|it unhealthy)|marking all "
     "devices as unhealthy",
     nullptr, "nvidia|GPU-|Xid"},
    {"inforom", "inforom is corrupted|corrupted inforom|inforom (is)? corrupt", kAddress},
    {"smi_status_14", "exit (status|code) 14", nullptr,
     R"((?s)(nvidia-smi|pre-installed driver).*exit (status|code) 14\b)"},
    {"fabric_not_ready",
     "system not yet initialized|cuda error system not ready|cuda (error|failure) 802|error 802 system|cuinit ~ 802"},
    {"fabric_pending", "fabric state in progress"},
    {"no_fabric_unit", "unit nvidia fabricmanager service (could not be found|not found)"},
    {"fabric_unit_failed",
     "failed to start (nvidia fabricmanager service)? nvidia fabric manager|nvidia fabricmanager service (failed with "
     "result|control process exited)"},
    {"no_switches", "nothing to do|nv warn nothing to do|no nvswitch", nullptr, "fabric|nvswitch"},
    {"has_switches", R"(nvswitch|bridge nvidia corporation|hgx [abh]\d|sxm[45]|h100 80gb hbm3)"},
    {"fabric_differs",
     R"(interface version \d{5,9} (dont|doesnt|does not) match with driver version|fabric manager version is incompatible with)",
     R"(interface version ([\d.]+\d) \S+ (?:not )?match with driver version ([\d.]+\d))"},
};

constexpr char kOffBus[] = "GpuFallenOffBus";
constexpr char kFabricDiffers[] = "FabricManagerVersionMismatch";

constexpr Rule kHardwareRules[] = {
    {reason::kPciBarUnassigned, "no_bar", "the firmware or the hypervisor gave the GPU at {0} no address window"},
    {reason::kPciBarUnassigned, "bar_unassigned !smi_works", nullptr, nullptr, "", DriverLacksGpu},
    {reason::kGpuFallenOffBus, "off_bus", "the GPU at {0} no longer answers on the PCI bus",
     "drain and power-cycle {node|the node}; if it happens again, have power, cooling and the card's seating checked"},
    {reason::kGpuInforomCorrupted, "inforom|smi_status_14",
     "the infoROM of the GPU at {0} fails its check, which NVIDIA's validator takes for a missing driver"},
    {reason::kGpuXidError, "gpu_xid", nullptr, nullptr, "", ExplainXid},
    {reason::kGpuXidError, "job_xid", nullptr, nullptr, kOffBus, ExplainXid},
    {reason::kGpuXidError, "marked_unhealthy", nullptr, nullptr, kOffBus},
    {reason::kFabricManagerVersionMismatch, "fabric_differs", "Fabric Manager is {0}, and the driver is {1}", nullptr,
     "", NameMatchingFabricManager},
    {reason::kFabricManagerNotRunning, "fabric_not_ready|fabric_pending +no_fabric_unit|fabric_unit_failed", nullptr,
     nullptr, kFabricDiffers, NameFabricManager},
    {reason::kFabricManagerNotRunning, "fabric_not_ready|fabric_pending", nullptr, nullptr, kFabricDiffers,
     NameFabricManager},
    {reason::kFabricManagerNotRunning,
     "no_fabric_unit|fabric_unit_failed has_switches !no_switches !validated !installer", nullptr, nullptr,
     kFabricDiffers, NameFabricManager},
};

}  // namespace

Chapter HardwareChapter() { return {kHardwareSigns, kHardwareRules}; }

}  // namespace greenlight::signature
