#include "installer/next_kernel.h"

#include <cstring>

#include "compat/kernels.h"
#include "finding/catalogue.h"
#include "host/identity.h"
#include "installer/module_build.h"
#include "installer/roles.h"
#include "installer/shortcut.h"

namespace greenlight::installer {
namespace {

using driver::Reboot;

Findings Unsafe(const std::string& kernel, std::string_view evidence) {
  Finding finding = Catalogued(reason::kRebootUnsafe);
  finding.severity = Severity::kWarning;
  finding.cause = Format("the driver does not build for the kernel {}, which is installed and not yet booted", kernel);
  finding.evidence = {Shorten(Printable(evidence), 800)};
  return {finding};
}

}  // namespace

std::string FindNextKernel(const host::Host& host, const std::string& running) {
  std::string newest = running;
  for (const std::string& kernel : host.List("/lib/modules").value_or(Strings())) {
    const bool boots = host.Exists("/boot/vmlinuz-" + kernel) || host.Exists(Format("/lib/modules/{}/vmlinuz", kernel));
    if (boots && IsAlphanumericOr(kernel, "._+-") && strverscmp(kernel.c_str(), newest.c_str()) > 0) newest = kernel;
  }
  return newest == running ? "" : newest;
}

NextKernel::Outlook NextKernel::Tend() {
  if (builder_) builder_->Pump(0ms);
  if (builder_ && builder_->status()) {
    outlook_.reboot = builder_->status() == 0 ? Reboot::kSafe : Reboot::kUnknown;
    if (builder_->status() == kDoesNotCompile) {
      outlook_.reboot = Reboot::kUnsafe;
      outlook_.findings = Unsafe(outlook_.kernel, Split(builder_->log(), "\n").back());
    }
    builder_.reset();
  }
  if (builder_ || Steady::now() < due_) return outlook_;
  due_ = Steady::now() + 5s;
  const std::string kernel = FindNextKernel(job_.host, host::ReadIdentity(job_.host).kernel);
  const bool has_headers = !kernel.empty() && HasHeaders(job_.host, kernel);  // They often come a moment after it.
  if (std::exchange(had_headers_, has_headers) == has_headers && kernel == outlook_.kernel) return outlook_;
  outlook_ = {.kernel = kernel};
  if (!kernel.empty()) Begin();
  return outlook_;
}

void NextKernel::Begin() {
  const std::vector<compat::Clash> clashes = compat::FindClashes(job_.Context().driver, outlook_.kernel);
  outlook_.reboot = Reboot::kUnknown;
  if (!clashes.empty() && clashes.front().certain) {
    outlook_.reboot = Reboot::kUnsafe;
    outlook_.findings = Unsafe(outlook_.kernel, Format("known to fail with \"{}\"", clashes.front().symptom));
  } else if (KeyFor(job_, outlook_.kernel, IsSwitchedOn("GPU_DIRECT_RDMA_ENABLED"))) {
    builder_ = Script::Start({OwnPath(), "prebuild", outlook_.kernel}, CurrentEnvironment()).value_or(nullptr);
    if (builder_) outlook_.reboot = Reboot::kChecking;
  }
}

}  // namespace greenlight::installer
