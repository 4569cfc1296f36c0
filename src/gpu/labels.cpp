#include "gpu/labels.h"

#include <cctype>
#include <set>

namespace greenlight::gpu {
namespace {

constexpr size_t kLongestValue = 63;
constexpr std::string_view kFeaturePrefix = "nvidia.com/";

bool IsValueCharacter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || std::string_view("-_.").contains(letter);
}

std::string Fit(std::string_view value) {
  return std::string(Trim(Trim(value, "-_.").substr(0, kLongestValue), "-_."));
}

// "NVIDIA H100 80GB HBM3" becomes "NVIDIA-H100-80GB-HBM3".
std::string Hyphenate(std::string text) {
  std::erase_if(text, [](char letter) { return letter != ' ' && !IsValueCharacter(letter); });
  return Fit(Join(Split(text, " "), "-"));
}

// Node Feature Discovery's way: "6.8.0+rt" becomes "6.8.0_rt".
std::string Underscore(std::string_view original) {
  std::string text(original);
  std::ranges::replace_if(text, std::not_fn(IsValueCharacter), '_');
  return Fit(text);
}

// Adds <key>.<part> for each leading number of a dotted version.
void AddVersionParts(StringMap& labels, const std::string& key, std::string_view version, const Strings& parts) {
  const Strings numbers = Split(version.substr(0, version.find_first_not_of("0123456789.")), ".");
  for (size_t i = 0; i < std::min(numbers.size(), parts.size()); ++i) labels[key + "." + parts[i]] = numbers[i];
}

StringMap Prefixed(std::string_view prefix, const StringMap& labels) {
  StringMap result;
  for (const auto& [key, value] : labels) result[Format("{}{}", prefix, key)] = value;
  return result;
}

std::string_view Family(int major, int minor) {
  if (major == 7) return minor < 5 ? "volta" : "turing";
  if (major == 8) return minor < 9 ? "ampere" : "ada-lovelace";
  const std::map<int, std::string_view> families = {{1, "tesla"},      {2, "fermi"},      {3, "kepler"},
                                                    {5, "maxwell"},    {6, "pascal"},     {9, "hopper"},
                                                    {10, "blackwell"}, {12, "blackwell"}, {13, "rubin"}};
  return families.contains(major) ? families.at(major) : "undefined";
}

void AddVersions(StringMap& labels, const Inventory& inventory) {
  if (Strings parts = Split(inventory.driver_version, "."); parts.size() >= 2) {
    parts.resize(3);
    labels["cuda.driver.major"] = labels["cuda.driver-version.major"] = parts[0];
    labels["cuda.driver.minor"] = labels["cuda.driver-version.minor"] = parts[1];
    labels["cuda.driver.rev"] = labels["cuda.driver-version.revision"] = parts[2];
    labels["cuda.driver-version.full"] = inventory.driver_version;
  }
  if (inventory.cuda_version) {
    const std::string major = std::to_string(*inventory.cuda_version / 1000);
    const std::string minor = std::to_string(*inventory.cuda_version % 1000 / 10);
    labels["cuda.runtime.major"] = labels["cuda.runtime-version.major"] = major;
    labels["cuda.runtime.minor"] = labels["cuda.runtime-version.minor"] = minor;
    labels["cuda.runtime-version.full"] = major + "." + minor;
  }
}

// Where units of one kind are shared differently, the most shared speaks for them.
void AddSharing(StringMap& labels, const std::string& prefix, const std::vector<Unit>& units) {
  const Unit& unit = *std::ranges::max_element(units, {}, &Unit::replicas);
  const std::string suffix = unit.replicas > 1 && unit.resource == unit.unshared_resource ? "-SHARED" : "";
  const std::string ending = (unit.profile.empty() ? "" : "-MIG-" + unit.profile) + suffix;
  // The model's name gives way, so that two profiles never get the same value.
  if (!unit.model.empty())
    labels[prefix + "product"] = Fit(Hyphenate(unit.model).substr(0, kLongestValue - ending.size())) + ending;
  labels[prefix + "replicas"] = std::to_string(unit.replicas);
  labels[prefix + "sharing-strategy"] = unit.sharing;
}

// Under `single` these take the place of the whole GPU's.
void AddMigDevices(StringMap& labels, const std::vector<Unit>& units) {
  std::map<std::string, std::vector<Unit>> by_resource;
  for (const Unit& unit : units) {
    if (!unit.profile.empty()) by_resource[Format("{}.", BaseName(unit.unshared_resource))].push_back(unit);
  }
  for (const auto& [prefix, alike] : by_resource) {
    AddSharing(labels, prefix, alike);
    labels[prefix + "count"] = std::to_string(alike.size());
    for (const auto& [name, value] : alike.front().attributes) labels[prefix + name] = std::to_string(value);
  }
}

// The labels have room for one model. The most numerous gets them, or of equals the first.
void AddModel(StringMap& labels, const std::vector<Device>& devices, std::vector<Unit> units) {
  const auto alike = [&](const Device& device) { return std::ranges::count(devices, device.name, &Device::name); };
  const Device& model = *std::ranges::max_element(devices, {}, alike);
  const bool any_whole = std::ranges::any_of(
      devices, [&](const Device& device) { return device.name == model.name && !device.mig_enabled; });
  if (!model.name.empty()) labels["gpu.product"] = Hyphenate(model.name);
  labels["gpu.count"] = std::to_string(alike(model));
  labels["gpu.replicas"] = any_whole ? "1" : "0";
  labels["gpu.sharing-strategy"] = "none";
  std::erase_if(units,
                [&](const Unit& unit) { return unit.model != model.name || !unit.profile.empty() || !unit.runs_cuda; });
  if (!units.empty()) AddSharing(labels, "gpu.", units);
  if (model.memory_mib) labels["gpu.memory"] = std::to_string(*model.memory_mib);
  if (model.compute_major && model.compute_minor) {
    labels["gpu.compute.major"] = std::to_string(*model.compute_major);
    labels["gpu.compute.minor"] = std::to_string(*model.compute_minor);
    labels["gpu.family"] = Family(*model.compute_major, *model.compute_minor);
  }
}

void AddPci(StringMap& labels, const std::vector<PciFunction>& pci) {
  std::set<std::string> modes;
  labels["vgpu.present"] = "false";
  for (const PciFunction& function : pci) {
    if (!function.IsGpu() || function.IsPassedThrough()) continue;
    modes.emplace(function.pci_class == 0x0300 ? "graphics" : "compute");
    if (!function.vgpu) continue;
    labels["vgpu.present"] = "true";
    labels["vgpu.host-driver-version"] = Hyphenate(function.vgpu->host_driver_version);
    labels["vgpu.host-driver-branch"] = Hyphenate(function.vgpu->host_driver_branch);
  }
  labels["gpu.mode"] = modes.size() == 1 ? *modes.begin() : "unknown";
}

bool HasKeyBelow(std::string_view key, std::string_view domain, std::initializer_list<std::string_view> stems) {
  if (!key.starts_with(domain)) return false;
  key.remove_prefix(domain.size());
  const auto covers = [&](std::string_view stem) {
    return stem.ends_with('.') || stem.ends_with('-') ? key.starts_with(stem) : key == stem;
  };
  return std::ranges::any_of(stems, covers) && IsValidLabelValue(key);
}

}  // namespace

StringMap DiscoveryLabels(const std::vector<PciFunction>& pci, const host::Identity& identity) {
  StringMap labels;
  for (const PciFunction& function : pci) {
    if (!function.IsGpu()) continue;
    labels["pci-10de.present"] = "true";
    labels[Format("pci-{:04x}_10de.present", function.pci_class)] = "true";
  }
  if (labels.empty()) return labels;
  if (!identity.kernel.empty()) labels["kernel-version.full"] = Underscore(identity.kernel);
  AddVersionParts(labels, "kernel-version", identity.kernel, {"major", "minor", "revision"});
  for (const std::string key : {"ID", "VERSION_ID", "RHEL_VERSION", "OPENSHIFT_VERSION", "OSTREE_VERSION"}) {
    const std::string_view value = Lookup(identity.os_release, key);
    if (!value.empty()) labels["system-os_release." + key] = Underscore(value);
  }
  AddVersionParts(labels, "system-os_release.VERSION_ID", Lookup(identity.os_release, "VERSION_ID"),
                  {"major", "minor"});
  return Prefixed(kNfdPrefix, labels);
}

bool IsDiscoveryLabel(std::string_view key) {
  return HasKeyBelow(
      key, kNfdPrefix,
      {"pci-10de.present", "pci-0300_10de.present", "pci-0302_10de.present", "kernel-version.", "system-os_release."});
}

StringMap FeatureLabels(const FeatureSources& sources) {
  std::vector<Device> devices = sources.inventory.devices;
  std::erase_if(devices, [](const Device& device) { return !device.error.empty(); });
  if (devices.empty()) return {};

  const std::string machine = Hyphenate(sources.machine);
  StringMap labels = {
      {"gfd.timestamp", std::to_string(sources.timestamp)},
      {"gpu.machine", machine.empty() ? "unknown" : machine},
      {"mig.capable", std::ranges::any_of(devices, &Device::mig_capable) ? "true" : "false"},
      {"mps.capable", std::ranges::count(sources.units, "mps", &Unit::sharing) > 0 ? "true" : "false"},
  };
  if (sources.mig_strategy != "none") labels["mig.strategy"] = sources.mig_strategy;
  const std::string& clique = devices.front().clique;
  if (!clique.empty() && std::ranges::all_of(devices, [&](const Device& device) { return device.clique == clique; })) {
    labels["gpu.clique"] = clique;
  }
  AddVersions(labels, sources.inventory);
  AddModel(labels, devices, sources.units);
  AddMigDevices(labels, sources.units);
  AddPci(labels, sources.pci);
  return Prefixed(kFeaturePrefix, labels);
}

bool IsFeatureLabel(std::string_view key) {
  return HasKeyBelow(key, kFeaturePrefix,
                     {"cuda.",
                      "gfd.timestamp",
                      "gpu.clique",
                      "gpu.compute.",
                      "gpu.count",
                      "gpu.engines.",
                      "gpu.multiprocessors",
                      "gpu.slices.",
                      "mig-",
                      "gpu.family",
                      "gpu.machine",
                      "gpu.memory",
                      "gpu.mode",
                      "gpu.product",
                      "gpu.replicas",
                      "gpu.sharing-strategy",
                      "mig.capable",
                      "mig.strategy",
                      "mps.capable",
                      "vgpu.present",
                      "vgpu.host-driver-version",
                      "vgpu.host-driver-branch"});
}

bool IsValidLabelValue(std::string_view value) {
  return std::ranges::all_of(value, IsValueCharacter) && Fit(value) == value;
}

}  // namespace greenlight::gpu
