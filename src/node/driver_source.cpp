#include "node/driver_source.h"

#include "driver/traces.h"
#include "host/processes.h"

namespace greenlight::node {
namespace {

using api::DriverSource;

DriverSource SourceOf(const Facts& facts) {
  const bool loaded = facts.module.IsLoaded();
  if (loaded && facts.pod && facts.pod->owns_module) return DriverSource::kPod;
  if (facts.install && facts.install->root == driver::kPodRoot) return DriverSource::kOther;
  if (facts.install || loaded || !facts.host_traces.empty()) return DriverSource::kHost;
  if (!facts.dra_socket.empty()) return DriverSource::kOther;
  return facts.pod && facts.pod->phase != driver::Phase::kStopped ? DriverSource::kPod : DriverSource::kNone;
}

}  // namespace

void ObserveDriver(const host::Host& host, const api::GpuNodeSpec& spec, Facts& facts) {
  // In this order: the pod claims the module before it loads it, and says that it is ready after.
  facts.pod = driver::ReadPodReport(host);
  facts.module = driver::ReadModule(host);
  if (facts.module.IsLoaded() && !(facts.pod && facts.pod->owns_module)) facts.pod = driver::ReadPodReport(host);
  facts.host_traces = driver::FindHostTraces(host, facts.identity.kernel);

  driver::Search search{spec.driver_install_dir, facts.module.version, facts.identity.kernel};
  const bool pod_loaded = facts.module.IsLoaded() && facts.pod && facts.pod->owns_module;
  // With no module loaded, what is mounted at a driver pod's root is left over, or not finished.
  if (spec.driver.manage && !facts.module.IsLoaded() && search.install_dir == driver::kPodRoot)
    search.install_dir = "/";
  if (!pod_loaded) {
    facts.install = driver::FindInstall(host, search);
  } else if (facts.pod->phase == driver::Phase::kReady) {
    facts.install = driver::FindInstallIn(host, driver::kPodRoot, search);
  }
  facts.source = SourceOf(facts);
}

Result<> SettleHandover(const host::Host& host, api::Handover handover) {
  if (handover == api::Handover::kNone) return {};
  const std::optional<driver::PodReport> report = driver::ReadPodReport(host);
  if (handover == api::Handover::kTheirs) {
    return report && !host::IsRunning(host, report->pid, "greenlight-driver")
               ? driver::RemoveReport(host, driver::kDriverRole)
               : Result<>();
  }
  if (report || !driver::ReadModule(host).IsLoaded()) return {};
  return driver::WriteReport(host, driver::kDriverRole, {.phase = driver::Phase::kStopped, .owns_module = true});
}

}  // namespace greenlight::node
