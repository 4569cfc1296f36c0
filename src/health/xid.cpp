#include "health/xid.h"

namespace greenlight::health {
namespace {

struct Entry {
  int xid;
  bool needs_action;  // The catalogue's immediate action is more than restarting the application.
  std::string_view meaning;
};

// The catalogue has 109 reset the GPU. NVIDIA's device plugin takes it for the application's, and so do we.
constexpr Entry kCatalogue[] = {
    {8, false, "GPU stopped processing"},
    {13, false, "Graphics Engine Exception"},
    {31, false, "GPU memory page fault"},
    {32, false, "Invalid or corrupted push buffer stream"},
    {43, false, "GPU stopped processing"},
    {45, false, "Preemptive cleanup, due to previous errors"},
    {46, true, "GPU stopped processing"},
    {48, true, "Double Bit ECC Error"},
    {54, true, "Auxiliary power is not connected to the GPU board"},
    {61, true, "Internal micro-controller breakpoint"},
    {62, true, "Internal micro-controller halt"},
    {63, false, "GPU memory remapping event"},
    {64, true, "GPU memory remapping failure"},
    {68, false, "NVDEC0 Exception"},
    {69, false, "Graphics Engine class error"},
    {74, true, "NVLINK Error"},
    {kFallenOffBus, true, "GPU has fallen off the bus"},
    {92, false, "High single-bit ECC error rate"},
    {94, false, "Contained memory error"},
    {95, true, "Uncontained memory error"},
    {109, false, "Context Switch Timeout Error"},
    {110, true, "Security Fault Error"},
    {119, true, "GSP RPC Timeout"},
    {120, true, "GSP Error"},
    {136, true, "Link Training Failed"},
    {140, true, "ECC Unrecovered Error"},
    {143, true, "GPU Initialization Error"},
    {151, true, "Key rotation Error"},
    {154, false, "GPU Recovery Action Changed"},
    {155, true, "NVLINK: SW Defined Error"},
    {156, true, "Resource Retirement Event"},
    {158, true, "GPU Fatal Timeout"},
};

Entry Find(int xid) {
  const auto* const found = std::ranges::find(kCatalogue, xid, &Entry::xid);
  return found == std::end(kCatalogue) ? Entry{xid, false, ""} : *found;
}

}  // namespace

std::string_view MeaningOf(int xid) { return Find(xid).meaning; }

bool Condemns(int xid, const api::HealthSpec& spec) {
  if (Contains(spec.fatal_xids, xid) || Contains(spec.fatal_xids, api::kEveryXid)) return true;
  return spec.enabled && !Contains(spec.ignored_xids, xid) && Find(xid).needs_action;
}

}  // namespace greenlight::health
