#include "base/log.h"
#include "installer/gate.h"
#include "installer/roles.h"
#include "installer/user_files.h"

namespace greenlight::installer {

Result<> CheckDriver(Job& job) {
  driver::FabricManagerReader fabric_manager;
  Findings findings = Preflight(SurveyNode(job, fabric_manager));
  const UserFiles files = ReadUserFiles(job.image);
  findings.insert(findings.end(), files.missing.begin(), files.missing.end());
  const auto fault = std::ranges::find(findings, Severity::kError, &Finding::severity);
  if (fault == findings.end()) return {};
  const std::string verdict = Format("{}: {}", fault->reason, Summarize(*fault));
  TRY(OverwriteFile("/dev/termination-log", verdict));
  return Fail(ErrorKind::kExpired, "{}", verdict);
}

}  // namespace greenlight::installer
