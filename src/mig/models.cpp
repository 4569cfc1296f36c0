#include "mig/models.h"

#include "base/format.h"
#include "base/text.h"

namespace greenlight::mig {
namespace {

constexpr std::int64_t kA30 = 0x20B7;

// From NVIDIA's MIG user guide and the device filters of its default layouts. A GB200 is left out, since two sizes
// share its ID.
std::map<int, std::vector<std::int64_t>> ModelsByGigabytes() {
  return {
      {24, {kA30}},
      {40, {0x20B0, 0x20B1, 0x20F1, 0x20F6}},                                  // A100, A800
      {80, {0x20B2, 0x20B5, 0x20F3, 0x20F5, 0x2322, 0x2324, 0x2330, 0x2331}},  // A100, A800, H100, H800
      {94, {0x2321, 0x233A}},                                                  // H100 NVL, H800 NVL
      {96, {0x20B6, 0x2329, 0x233D, 0x2342}},                                  // PG506, H20, H100, GH200
      {141, {0x2335, 0x233B}},                                                 // H200
      {144, {0x2348}},                                                         // GH200
      {180, {0x2901}},                                                         // B200
      {269, {0x3182}},                                                         // B300
      {278, {0x31C2}},                                                         // GB300
  };
}

int GigabytesOfModel(std::int64_t device_id) {
  for (const auto& [gigabytes, ids] : ModelsByGigabytes()) {
    if (Contains(ids, device_id)) return gigabytes;
  }
  return 0;
}

}  // namespace

std::vector<gpu::MigProfile> KnownProfiles(std::int64_t device_id) {
  const int gigabytes = GigabytesOfModel(device_id);
  const int whole = device_id == kA30 ? 4 : 8;
  const auto profile = [&](int slices, int size, const std::vector<int>& starts, bool media = false) {
    return gpu::MigProfile{Format("{}g.{}gb{}", slices, (gigabytes * size + whole / 2) / whole, media ? "+me" : ""),
                           slices, media ? 1 : static_cast<int>(starts.size()), size, starts};
  };
  if (gigabytes == 0) return {};
  if (device_id == kA30) {
    return {profile(1, 1, {0, 1, 2, 3}), profile(1, 1, {0, 1, 2, 3}, true), profile(2, 2, {0, 2}),
            profile(2, 2, {0, 2}, true), profile(4, 4, {0})};
  }
  const std::vector<int> seven = {0, 1, 2, 3, 4, 5, 6};
  return {profile(1, 1, seven),  profile(1, 1, seven, true), profile(1, 2, {0, 2, 4, 6}), profile(2, 2, {0, 2, 4}),
          profile(3, 4, {0, 4}), profile(4, 4, {0}),         profile(7, 8, {0})};
}

std::vector<std::int64_t> KnownModels() {
  std::vector<std::int64_t> models;
  for (const auto& [gigabytes, ids] : ModelsByGigabytes()) models.insert(models.end(), ids.begin(), ids.end());
  return models;
}

std::vector<gpu::MigProfile> ProfilesOf(const gpu::Device& device) {
  return device.mig_profiles.empty() && device.mig_capable ? KnownProfiles(device.pci_id / 0x10000)
                                                           : device.mig_profiles;
}

}  // namespace greenlight::mig
