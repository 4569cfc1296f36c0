#include "installer/attempt.h"
#include "installer/network.h"
#include "installer/roles.h"
#include "signature/install_log.h"

namespace greenlight::installer {
namespace {

using driver::Phase;

constexpr Duration kLoadTime = 30s;

bool IsDriverReady(const Job& job) {
  const driver::PodReport report = driver::ReadReport(job.host, driver::kDriverRole).value_or(driver::PodReport());
  return report.phase == Phase::kReady && report.digest == job.report().digest;
}

// The script loads the module once, and sleeps.
Result<> LoadPeermem(Job& job) {
  const std::unique_ptr<Script> script = TRY(Script::Start(job.command, CurrentEnvironment()));
  const auto deadline = Steady::now() + kLoadTime;
  while (!job.IsLoaded("nvidia_peermem") && !script->status() && Steady::now() < deadline) {
    if (job.stop.stop_requested()) return {};
    script->Pump(100ms);
  }
  script->Pump(100ms);
  if (job.IsLoaded("nvidia_peermem")) return {};
  const Finding cause = signature::ExplainFailedInstall(script->log(), job.Context());
  return Fail(ErrorKind::kOther, "{}", Join(cause.evidence, "; "));
}

}  // namespace

Result<> KeepPeermem(Job& job) {
  job.Report(Phase::kWaiting);
  Findings warnings;
  TRY(AwaitTurn(job, [] { return Findings(); }, warnings));
  Backoff backoff(2s, 5min);
  while (job.WaitUntil([&] { return WantsRdma(job.host) && IsDriverReady(job); }, 1s)) {
    Duration pause = 1s;
    if (job.IsLoaded("nvidia_peermem")) {
      job.Report(Phase::kReady);
      backoff.Reset();
    } else if (const std::string missing = MissingNetworkDriver(job.host); !missing.empty()) {
      job.Report(Phase::kWaiting, {RdmaIsOff(missing)});
      backoff.Reset();
    } else if (const Result<> loaded = LoadPeermem(job); !loaded) {
      job.Report(Phase::kWaiting, {RdmaIsOff(loaded.error().message)});
      pause = backoff.Next();
    }
    Sleep(pause, job.stop);
  }
  return {};
}

Result<> BuildInSidecar(Job& job) {
  job.Report(Phase::kWaiting);
  const bool is_toolkit = job.role == driver::kToolkitRole;
  // With the Driver Toolkit, the others hand it their sources before there is a driver.
  const auto may_start = [&] {
    if (is_toolkit) return job.image.Exists(JoinPath(DirName(job.command[0]), "dir_prepared"));
    return job.command[0] == "ocp_dtk_entrypoint" || IsDriverReady(job);
  };
  if (!job.WaitUntil(may_start)) return {};
  Findings warnings;
  const FailureMemory memory = TRY(AwaitTurn(job, [] { return Findings(); }, warnings));
  const std::unique_ptr<Script> script = TRY(Script::Start(job.command, CurrentEnvironment()));
  const char* module = job.role == "gds" ? "nvidia_fs" : "gdrdrv";
  const auto done = [&] { return is_toolkit ? IsDriverReady(job) : job.IsLoaded(module); };
  const Phase reached = Follow(job, *script, done, warnings);
  if (script->status().value_or(0) != 0 && !job.stop.stop_requested()) {
    Failure failure = Explain(script->log(), reached, job.Context());
    if (!is_toolkit) {
      failure.finding.reason = reason::kDriverExtraFailed;
      failure.finding.cause = Format("{} could not be built or loaded; the GPUs work without it", module);
      failure.finding.fix =
          Format("choose a {0}.version that suits this driver and kernel, or set {0}.enabled=false", job.role);
    }
    return GiveUp(job, failure, memory);
  }
  job.Report(Phase::kReady);
  while (!script->status() && !job.stop.stop_requested()) script->Pump(500ms);
  // The script is killed, not asked to end: the driver container unloads its module, and only from free GPUs.
  if (job.stop.stop_requested()) return {};
  return Fail(ErrorKind::kOther, "{} has ended", job.command[0]);
}

}  // namespace greenlight::installer
