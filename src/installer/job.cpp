#include "installer/job.h"

#include <unistd.h>

#include "base/json_fields.h"
#include "base/log.h"
#include "gpu/pci.h"
#include "host/identity.h"

namespace greenlight::installer {

Job::Job(host::Host node, std::string own_role, Strings arguments, std::stop_token stop_token)
    : host(std::move(node)),
      role(std::move(own_role)),
      command(std::move(arguments)),
      stop(std::move(stop_token)),
      report_(driver::ReadReport(host, role).value_or(driver::PodReport())) {
  const std::string digest = GetEnv("DRIVER_CONFIG_DIGEST");
  if (report_.digest != digest) report_.findings.clear();
  report_.digest = digest;
  report_.pid = getpid();
  Publish();
}

void Job::Report(driver::Phase phase, Findings findings) {
  if (phase == report_.phase && findings == report_.findings) return;
  if (phase != report_.phase) LogInfo("greenlight: {}", NameOf(phase));
  for (const Finding& finding : findings) {
    if (!Contains(report_.findings, finding)) {
      Log(NameOf(finding.severity), Format("greenlight: {}: {}", finding.reason, Summarize(finding)));
    }
  }
  report_.phase = phase;
  report_.findings = std::move(findings);
  Publish();
}

void Job::OwnModule(bool owns) {
  report_.owns_module = owns;
  Publish();
}

void Job::Record(const driver::Provenance& provenance) {
  if (std::exchange(report_.provenance, provenance) != provenance) Publish();
}

void Job::Publish() const {
  if (const Result<> written = driver::WriteReport(host, role, report_); !written) {
    LogWarning("{}", written.error().message);
  }
}

signature::Context Job::Context() const {
  const host::Identity identity = host::ReadIdentity(host);
  return {
      .node = GetEnv("NODE_NAME"),
      .driver = {GetEnv("DRIVER_VERSION"), GetEnv("KERNEL_MODULE_TYPE")},
      .kernel = identity.kernel,
      .system = compat::System::Of(identity.os_release),
      .device_ids = gpu::DeviceIds(gpu::ReadNvidiaFunctions(host).value_or(std::vector<gpu::PciFunction>())),
      .install = signature::Install::kGreenlight,
  };
}

bool Job::IsLoaded(std::string_view module) const { return host.Exists(JoinPath("/sys/module", module)); }

Result<> Job::Unload(const std::string& module) const {
  if (!IsLoaded(module)) return {};
  LogInfo("greenlight: unloading {}", module);
  TRY(OutputOf({.arguments = {TRY(FindProgram("rmmod")), module}, .environment = CurrentEnvironment()}));
  return {};
}

bool Job::WaitUntil(const std::function<bool()>& done, Duration interval) const {
  while (!done()) {
    if (!Sleep(interval, stop)) return false;
  }
  return !stop.stop_requested();
}

bool IsSwitchedOn(const char* variable) { return GetEnv(variable) == "true"; }

}  // namespace greenlight::installer
