#include "base/log.h"
#include "driver/users.h"
#include "installer/attempt.h"
#include "installer/daemons.h"
#include "installer/gate.h"
#include "installer/network.h"
#include "installer/next_kernel.h"
#include "installer/roles.h"
#include "installer/root.h"
#include "installer/shortcut.h"

namespace greenlight::installer {
namespace {

using driver::Phase;

// Upstream's start-up probe writes this, and the peermem script waits for it.
constexpr char kReadyFile[] = "/run/nvidia/validations/.driver-ctr-ready";
constexpr Duration kCleanUpTime = 50s;  // Within the pod's grace period.

// The script does the same, but through a mount that would keep the pod from starting where the file is missing.
void PointToFirmware(const host::Host& host) {
  const std::string setting = "/sys/module/firmware_class/parameters/path";
  if (!host.Exists(setting) || !host.ReadAttribute(setting).empty()) return;
  if (const Result<> set = OverwriteFile(host.Locate(setting), JoinPath(driver::kPodRoot, "lib/firmware")); !set) {
    LogWarning("{}", set.error().message);
  }
}

Strings ScriptEnvironment(bool rdma) {
  Strings environment = CurrentEnvironment();
  if (!rdma) std::erase(environment, "GPU_DIRECT_RDMA_ENABLED=true");
  return environment;
}

void Serve(Job& job, Script& script, Shortcut& shortcut, Findings warnings, bool rdma) {
  std::erase_if(warnings, [](const Finding& each) {  // The install has proved these wrong.
    return each.reason == reason::kDriverKernelIncompatible || each.reason == reason::kSecureBootRejectsModule ||
           each.severity == Severity::kError;
  });
  const Result<> written =
      job.image.WriteFile(kReadyFile,
                          Format("GDRCOPY_ENABLED: {}\nGDS_ENABLED: {}\nGPU_DIRECT_RDMA_ENABLED: {}\n",
                                 IsSwitchedOn("GDRCOPY_ENABLED"), IsSwitchedOn("GDS_ENABLED"), rdma),
                          0644, "container_file_t");
  if (!written) LogWarning("{}", written.error().message);
  Daemons daemons(job);
  NextKernel next_kernel(job);
  while (!script.status() && !job.stop.stop_requested() && job.IsLoaded("nvidia")) {
    if (job.IsLoaded("nvidia_peermem")) {
      std::erase_if(warnings, [](const Finding& each) { return each.reason == reason::kPeermemLoadFailed; });
    }
    Findings findings = daemons.Tend();
    findings.insert(findings.end(), warnings.begin(), warnings.end());
    const NextKernel::Outlook outlook = next_kernel.Tend();
    findings.insert(findings.end(), outlook.findings.begin(), outlook.findings.end());
    job.Record({shortcut.way(), job.report().provenance.milliseconds, outlook.kernel, outlook.reboot});
    job.Report(Phase::kReady, findings);
    shortcut.KeepValidated();
    script.Pump(500ms);
  }
  job.Report(Phase::kStopped);
  std::ignore = job.image.Remove(kReadyFile);
}

// On SIGTERM the script would stop its daemons and try to unload, so it gets none while the GPUs have users.
void ShutDown(Job& job, Script& script) {
  job.Report(Phase::kStopped);
  if (const Strings users = job.IsLoaded("nvidia") ? driver::FindUsers(job.host) : Strings(); !users.empty()) {
    LogInfo("greenlight: the driver stays loaded for {}", JoinSome(users, 5));
    return;
  }
  PrepareUnload(job);
  script.Terminate(kCleanUpTime);
  job.OwnModule(job.IsLoaded("nvidia"));
}

}  // namespace

Result<> InstallDriver(Job& job) {
  // While a failed install is repeated, its finding stands, or the node would flap between two reasons.
  Findings earlier = job.report().findings;
  std::erase_if(earlier, [](const Finding& each) { return !each.fix.ends_with(kRetryNote); });
  job.Report(Phase::kChecking, earlier);
  TRY(job.image.Remove(kReadyFile));
  job.Record({});

  Gate gate(job);
  Findings warnings;
  const FailureMemory memory = TRY(AwaitTurn(job, [&] { return gate.Try(); }, warnings));
  const std::optional<Finding> rdma_failure = memory.Recall();
  if (rdma_failure) warnings.push_back(RdmaIsOff(Join(rdma_failure->evidence, "; ")));
  const bool rdma = gate.rdma() && !rdma_failure;
  warnings.insert(warnings.begin(), earlier.begin(), earlier.end());

  TRY(ClearStaleRoot());
  PointToFirmware(job.host);
  job.OwnModule(true);
  const Steady::time_point begun = Steady::now();
  Shortcut shortcut(job, rdma);
  const Strings command = shortcut.Take(warnings);
  if (job.stop.stop_requested()) return {};
  const std::unique_ptr<Script> script = TRY(Script::Start(command, ScriptEnvironment(rdma)));
  const Phase reached = Follow(job, *script, IsRootMounted, warnings);
  if (script->status() && !job.stop.stop_requested()) {
    job.OwnModule(job.IsLoaded("nvidia"));
    if (shortcut.Abandon())
      return Fail(ErrorKind::kExpired, "ending, so that the image's installer has a fresh container");
    Failure failure = Explain(script->log(), reached, job.Context());
    if (!rdma && failure.finding.reason == reason::kPeermemLoadFailed)
      failure.finding.reason = reason::kDriverInstallFailed;
    return GiveUp(job, failure, memory);
  }
  if (!job.stop.stop_requested()) {
    if (!rdma_failure) memory.Forget();
    job.Record({shortcut.way(), (Steady::now() - begun) / 1ms});
    Serve(job, *script, shortcut, warnings, rdma);
  }
  ShutDown(job, *script);
  if (job.stop.stop_requested()) return {};
  return Fail(ErrorKind::kOther, "the driver's script has ended, or its module was unloaded");
}

}  // namespace greenlight::installer
