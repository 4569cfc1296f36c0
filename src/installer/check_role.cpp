#include <sys/resource.h>

#include "base/log.h"
#include "host/identity.h"
#include "installer/gate.h"
#include "installer/module_build.h"
#include "installer/network.h"
#include "installer/roles.h"
#include "installer/shortcut.h"
#include "installer/user_files.h"

namespace greenlight::installer {

Result<> Prebuild(const Job& job, const std::string& kernel) {
  const std::optional<ModuleKey> key = KeyFor(job, kernel, WantsRdma(job.host));
  if (!key) return Fail(ErrorKind::kUnsupported, "the cache is not used for this driver");
  if (ModuleCache(job.host).Find(*key)) return {};
  setpriority(PRIO_PROCESS, 0, 19);  // Jobs are running on this node.
  return BuildModules(job, *key, /*may_fetch_headers=*/true);
}

Result<> CheckDriver(Job& job) {
  driver::FabricManagerReader fabric_manager;
  const Survey survey = SurveyNode(job, fabric_manager);
  Findings findings = Preflight(survey);
  const UserFiles files = ReadUserFiles(job.image);
  findings.insert(findings.end(), files.missing.begin(), files.missing.end());
  const auto refuse = [](const std::string& verdict) -> Result<> {
    TRY(OverwriteFile("/dev/termination-log", verdict));
    return Fail(ErrorKind::kExpired, "{}", verdict);
  };
  if (const auto fault = std::ranges::find(findings, Severity::kError, &Finding::severity); fault != findings.end())
    return refuse(Format("{}: {}", fault->reason, Summarize(*fault)));

  TRY(PlaceUserFiles(job.image, files));
  TRY(BorrowFromHost(job.host, job.image));
  const Result<> built = Prebuild(job, survey.context.kernel);
  const bool overruled = Contains(survey.skipped, "all") || Contains(survey.skipped, reason::kDriverKernelIncompatible);
  if (FailedWith(built, ErrorKind::kInvalid) && !overruled) return refuse(built.error().message);
  if (!built) LogInfo("greenlight: the modules are left to be built when the node is empty: {}", built.error().message);
  return {};
}

}  // namespace greenlight::installer
