#include "driver/pod_report.h"

#include "base/json_fields.h"
#include "host/processes.h"

namespace greenlight::driver {
namespace {

std::string ReportPath(std::string_view role) { return Format("{}/{}.json", kReportFolder, role); }

}  // namespace

Result<> WriteReport(const host::Host& host, std::string_view role, const PodReport& report) {
  return host.WriteFile(ReportPath(role), Pretty(ToJson(report)));
}

Result<> RemoveReport(const host::Host& host, std::string_view role) { return host.Remove(ReportPath(role)); }

std::optional<PodReport> ReadReport(const host::Host& host, std::string_view role) {
  const Result<Json> stored = ParseJson(host.ReadAttribute(ReportPath(role)));
  if (!stored) return std::nullopt;
  auto report = FromJson<PodReport>(*stored);
  if (report.phase != Phase::kFailed && !host::IsRunning(host, report.pid, "greenlight-driver")) {
    report.phase = Phase::kStopped;
    report.findings.clear();
  }
  return report;
}

std::optional<PodReport> ReadPodReport(const host::Host& host) {
  std::optional<PodReport> report = ReadReport(host, kDriverRole);
  if (!report || report->phase == Phase::kStopped) return report;
  const auto of_this_pod = [&](const char* role) {
    const PodReport sidecar = ReadReport(host, role).value_or(PodReport());
    return sidecar.digest == report->digest ? sidecar : PodReport();
  };
  if (const PodReport toolkit = of_this_pod(kToolkitRole); report->phase != Phase::kReady) {
    if (toolkit.phase == Phase::kFailed) report->phase = Phase::kFailed;
    report->findings.insert(report->findings.end(), toolkit.findings.begin(), toolkit.findings.end());
  }
  for (const char* role : kSidecarRoles) {
    for (Finding& finding : of_this_pod(role).findings) {
      finding.severity = Severity::kWarning;
      if (std::ranges::count(report->findings, finding.reason, &Finding::reason) == 0) {
        report->findings.push_back(std::move(finding));
      }
    }
  }
  return report;
}

}  // namespace greenlight::driver
