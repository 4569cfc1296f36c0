#include "compat/releases.h"

#include "base/format.h"

namespace greenlight::compat {
namespace {

constexpr int kOpenByDefaultFrom = 560;
constexpr int kOpenExistsFrom = 515;
constexpr int kNoEnd = 10'000;
// The production branch, then the last branches of the older GPUs.
constexpr const char* kDefaults[] = {"595.91.07", "580.178.04", "470.256.02"};

struct Generation {
  std::int64_t first_id;
  const char* name;
  int first_branch;
  int last_branch;
  std::string_view only_type;
};

// NVIDIA numbers its chips in order, so a GPU that is newer than this table counts as the last generation.
constexpr Generation kGenerations[] = {
    {0x0000, "Kepler or older", 0, 470, kProprietary},
    {0x1340, "Maxwell, Pascal or Volta", 0, 580, kProprietary},
    {0x1E00, "Turing or Ampere", 0, kNoEnd, ""},
    {0x2300, "Hopper", 520, kNoEnd, ""},
    {0x2340, "Grace Hopper", 535, kNoEnd, kOpen},
    {0x2380, "Ampere", 0, kNoEnd, ""},
    {0x2680, "Ada", 520, kNoEnd, ""},
    {0x2900, "Blackwell or newer", 570, kNoEnd, kOpen},
};

const Generation& GenerationOf(std::string_view device_id) {
  const std::int64_t id = std::max<std::int64_t>(0, ParseInt(device_id, 16).value_or(0));
  return *(std::ranges::upper_bound(kGenerations, id, {}, &Generation::first_id) - 1);
}

bool IsDecided(std::string_view module_type) { return module_type == kOpen || module_type == kProprietary; }

}  // namespace

int BranchOf(std::string_view version) {
  const std::int64_t branch = ParseInt(version.substr(0, version.find_first_of(".-"))).value_or(0);
  return branch >= 100 && branch < kNoEnd ? static_cast<int>(branch) : 0;
}

const Strings& NewestReleases() {
  static const Strings kReleases = {"470.256.02", "535.309.01", "550.163.01", "570.211.01",
                                    "580.178.04", "595.91.07",  "610.57.04"};
  return kReleases;
}

std::optional<std::string> WhyUnsupported(const Driver& driver, std::string_view device_id) {
  const Generation& generation = GenerationOf(device_id);
  const auto because = [&](const std::string& need) {
    return Format("10de:{} is {}, which needs {}", device_id, generation.name, need);
  };
  const int branch = BranchOf(driver.version);
  if (branch > generation.last_branch) return because(Format("branch {} or older", generation.last_branch));
  if (branch > 0 && branch < generation.first_branch) {
    return because(Format("branch {} or newer", generation.first_branch));
  }
  if (IsDecided(driver.module_type) && !generation.only_type.empty() && driver.module_type != generation.only_type) {
    return because(Format("the {} kernel modules", generation.only_type));
  }
  if (branch > 0 && branch < kOpenExistsFrom && driver.module_type == kOpen) {
    return Format("branch {} has no open kernel modules", branch);
  }
  return std::nullopt;
}

bool DrivesAll(const Driver& driver, const Strings& device_ids) {
  return std::ranges::none_of(device_ids,
                              [&](const std::string& id) { return WhyUnsupported(driver, id).has_value(); });
}

std::string ModuleTypeFor(std::string_view version, const Strings& device_ids) {
  const auto needs = [&](std::string_view type) {
    return std::ranges::any_of(device_ids, [&](const std::string& id) { return GenerationOf(id).only_type == type; });
  };
  if (needs(kOpen)) return kOpen;
  if (needs(kProprietary)) return kProprietary;
  if (BranchOf(version) == 0) return "auto";
  return BranchOf(version) >= kOpenByDefaultFrom ? kOpen : kProprietary;
}

Driver DefaultDriver(const Strings& device_ids, std::string_view module_type) {
  const auto with_type = [&](const char* version) {
    return Driver{version, IsDecided(module_type) ? std::string(module_type) : ModuleTypeFor(version, device_ids)};
  };
  for (const char* version : kDefaults) {
    if (DrivesAll(with_type(version), device_ids)) return with_type(version);
  }
  if (device_ids.size() > 1) return DefaultDriver({std::ranges::max(device_ids)}, module_type);
  return with_type(kDefaults[0]);
}

}  // namespace greenlight::compat
