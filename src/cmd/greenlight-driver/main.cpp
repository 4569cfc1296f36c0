// The entry point of every container of the driver pod. It is static, since it runs in NVIDIA's images.
#include <unistd.h>

#include "base/log.h"
#include "installer/roles.h"
#include "installer/root.h"

namespace greenlight {
namespace {

constexpr char kUsage[] =
    "usage: greenlight-driver prepare FOLDER | copy FOLDER | pulled | ready | finish | prebuild KERNEL | ROLE "
    "COMMAND...; it runs in the driver pod";

Result<> CopyTo(const std::string& folder) {
  return host::Host(folder).WriteFile("/greenlight-driver", TRY(ReadFile(OwnPath())), 0755);
}

// The init container, in our own image. A stale root must go before the kubelet mounts folders from below it.
Result<> Prepare(const std::string& folder) {
  TRY(CopyTo(folder));
  return installer::ClearStaleRoot();
}

Result<> IsReady(const host::Host& host) {
  const driver::PodReport report = driver::ReadPodReport(host).value_or(driver::PodReport());
  if (report.phase == driver::Phase::kReady) return {};
  return Fail(ErrorKind::kUnavailable, "the driver is not ready; `greenlight status` says why");
}

Result<> RunRole(installer::Job& job) {
  if (job.role == driver::kDriverRole) return installer::InstallDriver(job);
  if (job.role == driver::kCheckRole) return installer::CheckDriver(job);
  return job.role == "peermem" ? installer::KeepPeermem(job) : installer::BuildInSidecar(job);
}

// As a child of the driver container's supervisor.
Result<> Assist(const host::Host& host, const Strings& arguments) {
  installer::Job job(host, arguments[0], {"nvidia-driver", "init"}, StopOnSignals().get_token());
  if (job.role == "finish") return installer::FinishInstall(job);
  Result<> built = installer::Prebuild(job, arguments[1]);
  if (!FailedWith(built, ErrorKind::kInvalid)) return built;
  Print(built.error().message + "\n");
  _exit(installer::kDoesNotCompile);
}

Result<> Main(const Strings& arguments) {
  if (GetEnv("DRIVER_CONFIG_DIGEST").empty()) return Fail(ErrorKind::kInvalid, "{}", kUsage);
  // Not a mount of the host's root: NVIDIA's script shows all the container's mounts to the host again.
  const host::Host host("/proc/1/root");
  if (arguments == Strings{"ready"}) return IsReady(host);
  if (arguments == Strings{"pulled"}) return {};  // The check pod only wants the image to be there.
  if (arguments == Strings{"finish"} || (arguments.size() == 2 && arguments[0] == "prebuild"))
    return Assist(host, arguments);
  if (arguments.size() < 2) return Fail(ErrorKind::kInvalid, "{}", kUsage);
  const std::string& role = arguments[0];
  if (role == "prepare") return Prepare(arguments[1]);
  if (role == "copy") return CopyTo(arguments[1]);
  if (role != driver::kDriverRole && role != driver::kCheckRole && role != driver::kToolkitRole &&
      !Contains(driver::kSidecarRoles, role)) {
    return Fail(ErrorKind::kInvalid, "{}", kUsage);
  }

  installer::Job job(host, role, {arguments.begin() + 1, arguments.end()}, StopOnSignals().get_token());
  Result<> ended = RunRole(job);
  if (job.stop.stop_requested()) {
    job.Report(driver::Phase::kStopped);
    return {};
  }
  if (!ended && job.report().phase != driver::Phase::kFailed && ended.error().kind != ErrorKind::kExpired) {
    job.Report(driver::Phase::kFailed, {{.reason = reason::kDriverInstallFailed,
                                         .cause = Format("the {} container of the driver pod cannot do its work", role),
                                         .evidence = {ended.error().message},
                                         .fix = "remove what the evidence names; it is started again by itself"}});
  }
  return ended;
}

}  // namespace
}  // namespace greenlight

int main(int argc, char** argv) { return greenlight::ExitStatus(greenlight::Main({argv + 1, argv + argc})); }
