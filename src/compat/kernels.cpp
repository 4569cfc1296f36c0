#include "compat/kernels.h"

#include "base/version.h"

namespace greenlight::compat {
namespace {

// Ubuntu's 5.15 took the change in a stable update, whose number differs by flavour.
bool IsUbuntuWithStrictRcu(std::string_view kernel) {
  const Strings parts = Split(kernel, "-");
  if (parts.size() != 3 || parts[0] != "5.15.0") return false;
  const std::map<std::string, int> first = {{"generic", 106}, {"azure", 1063}, {"aws", 1070}};
  return first.contains(parts[2]) && ParseInt(parts[1]) >= first.at(parts[2]);
}

bool HasStableRcuChange(std::string_view kernel) {
  return std::ranges::any_of(Strings{"6.1.76", "6.6.15", "6.7.3", "6.1.0-18"},
                             [&](const std::string& each) { return kernel == each || kernel.starts_with(each + "-"); });
}

struct KnownClash {
  const char* symptom;
  const char* from_kernel;  // Null where `in_kernel` decides.
  const char* fixed;        // The first good release of each branch that has one. Later branches are good.
  const char* source;
  bool certain = true;  // False where the kernel's number is a guess, or only some images compile that part.
  std::string_view only_type;
  const char* from_driver = "0";
  bool (*in_kernel)(std::string_view) = nullptr;
};

// "ogkm" is github.com/NVIDIA/open-gpu-kernel-modules. Without an issue, the fix was read from its release tags.
// Distributions backport, so a kernel below `from_kernel` may clash too; the build's log then tells.
const KnownClash kKnownClashes[] = {
    {"GPL-only symbol 'rcu_read_unlock_strict'", nullptr, "470.239.06 535.161.07 550.54.14",
     "NVIDIA/gpu-operator#751, ogkm#594", true, kProprietary, "0", IsUbuntuWithStrictRcu},
    {"GPL-only symbol '__rcu_read_", nullptr, "470.239.06 535.161.07 550.54.14", "ogkm#594", true, kProprietary, "0",
     HasStableRcuChange},
    {"assignment of read-only member 'vm_flags'", "6.3", "525.105.17 530.41.03", "ogkm#497"},
    {"too many arguments to function 'get_user_pages'", "6.5", "525.147.05 535.86.05", "ogkm#469", false},
    {"crypto_tfm_ctx_aligned", "6.7", "535.146.02 550", "ogkm's tags", false},
    {"DRM_UNLOCKED", "6.8", "535.154.05 550", "ogkm's tags", false},
    {"implicit declaration of function 'follow_pfn'", "6.10", "535.216.01 550.90.07 555.52.04", "ogkm#642"},
    {"output_poll_changed", "6.12", "535.216.01 550.120 565", "ogkm's tags", false},
    {"MODULE_IMPORT_NS", "6.13", "535.247.01 550.144.03 570", "ogkm's tags", false},
    {"has no member named 'date'", "6.14", "535.247.01 550.163.01 570.124.04", "NixOS/nixpkgs#396716", false},
    {"del_timer_sync", "6.15", "535.261.03 570.153.02 575.57.08", "ogkm#866"},
    {"GPL-only symbol '__vma_start_write'", "6.15", "535.261.03 570.169 575.64", "ogkm#866", true, kProprietary},
    {"drm_helper_mode_fill_fb_struct", "6.17", "535.274.02 570.190 580.82.07", "ogkm#917", false},
    {"too many arguments to function 'get_dev_pagemap'", "6.18", "580.119.02", "ogkm#951", true, "", "580.95.05"},
    {"zone_device_page_init", "6.19", "580.126.18 595", "ogkm#1015", true, kOpen},
    {"too few arguments to function 'pci_resize_resource'", "6.19", "535 570 580.126.09 590.48.01",
     "flatcar/scripts#4154", false},
    {"'VMA_LOCK_OFFSET' undeclared", "7.0", "580.142 595.58.03", "ogkm#1113", true, "", "580"},
    {"implicit declaration of function 'strncpy'", "7.2", "610.43.04", "ogkm#1224", false},
};

bool Affects(const KnownClash& known, const Driver& driver) {
  if (!IsAtLeast(driver.version, known.from_driver)) return false;
  if (!known.only_type.empty() && driver.module_type != known.only_type) return false;
  const Strings fixed = Split(known.fixed, " ");
  const int branch = BranchOf(driver.version);
  const auto own = std::ranges::find(fixed, branch, BranchOf);
  return own == fixed.end() ? branch < BranchOf(fixed.back()) : !IsAtLeast(driver.version, *own);
}

bool IsIn(const KnownClash& known, std::string_view kernel) {
  return known.from_kernel == nullptr ? known.in_kernel(kernel) : IsAtLeast(kernel, known.from_kernel);
}

// Branches before 515 have no source to read, and 535's last releases were not read. Either may have a backport.
bool SourceWasRead(std::string_view version) {
  return BranchOf(version) >= 515 && (BranchOf(version) != 535 || IsAtLeast("535.288.01", version));
}

}  // namespace

std::vector<Clash> FindClashes(const Driver& driver, std::string_view kernel) {
  std::vector<Clash> clashes;
  if (!driver.version.contains('.') || BranchOf(driver.version) == 0) return clashes;
  for (const KnownClash& known : kKnownClashes) {
    if (IsIn(known, kernel) && Affects(known, driver)) {
      clashes.push_back({known.symptom, known.source, known.certain && SourceWasRead(driver.version)});
    }
  }
  std::ranges::stable_sort(clashes, std::greater(), &Clash::certain);
  return clashes;
}

std::string ReleaseThatBuilds(const Driver& failing, std::string_view kernel, const Strings& device_ids,
                              std::string_view log) {
  for (const std::string& version : NewestReleases()) {
    if (IsAtLeast(failing.version, version) || (failing.version.empty() && BranchOf(version) < 580)) continue;
    const Driver driver{version,
                        failing.module_type.empty() ? ModuleTypeFor(version, device_ids) : failing.module_type};
    const auto clashes = [&](const KnownClash& known) {
      return (IsIn(known, kernel) || log.contains(known.symptom)) && Affects(known, driver);
    };
    if (DrivesAll(driver, device_ids) && std::ranges::none_of(kKnownClashes, clashes)) return version;
  }
  return "";
}

}  // namespace greenlight::compat
