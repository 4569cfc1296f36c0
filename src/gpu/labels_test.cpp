#include "gpu/labels.h"

#include "tests/support/fixture.h"

namespace greenlight::gpu {
namespace {

Device H100() {
  return {.name = "NVIDIA H100 80GB HBM3",
          .memory_mib = 81559,
          .compute_major = 9,
          .compute_minor = 0,
          .mig_capable = true};
}

StringMap Labels(const Inventory& inventory, const std::vector<PciFunction>& pci = {{.pci_class = 0x0302}}) {
  const StringMap full = FeatureLabels({inventory, pci, "Standard PC (Q35 + ICH9, 2009)", "single", 1700000000});
  StringMap labels;
  for (const auto& [key, value] : full) {
    EXPECT_TRUE(IsFeatureLabel(key) && IsValidLabelValue(value)) << key << "=" << value;
    labels[std::string(BaseName(key))] = value;
  }
  return labels;
}

TEST(FeatureLabels, AreUpstreams) {
  const StringMap expected = {{"cuda.driver-version.full", "535.104.05"},
                              {"cuda.driver-version.major", "535"},
                              {"cuda.driver-version.minor", "104"},
                              {"cuda.driver-version.revision", "05"},
                              {"cuda.driver.major", "535"},
                              {"cuda.driver.minor", "104"},
                              {"cuda.driver.rev", "05"},
                              {"cuda.runtime-version.full", "12.2"},
                              {"cuda.runtime-version.major", "12"},
                              {"cuda.runtime-version.minor", "2"},
                              {"cuda.runtime.major", "12"},
                              {"cuda.runtime.minor", "2"},
                              {"gfd.timestamp", "1700000000"},
                              {"gpu.compute.major", "9"},
                              {"gpu.compute.minor", "0"},
                              {"gpu.count", "2"},
                              {"gpu.family", "hopper"},
                              {"gpu.machine", "Standard-PC-Q35-ICH9-2009"},
                              {"gpu.memory", "81559"},
                              {"gpu.mode", "compute"},
                              {"gpu.product", "NVIDIA-H100-80GB-HBM3"},
                              {"gpu.replicas", "1"},
                              {"gpu.sharing-strategy", "none"},
                              {"mig.capable", "true"},
                              {"mig.strategy", "single"},
                              {"mps.capable", "false"},
                              {"vgpu.present", "false"}};
  EXPECT_EQ(Labels({"535.104.05", 12020, {H100(), H100()}}), expected);
}

TEST(FeatureLabels, NameTheFamilyByComputeCapability) {
  for (const auto& [major, minor, family] : {std::tuple(7, 0, "volta"),
                                             {7, 5, "turing"},
                                             {8, 6, "ampere"},
                                             {8, 9, "ada-lovelace"},
                                             {12, 0, "blackwell"},
                                             {4, 0, "undefined"}}) {
    EXPECT_EQ(Labels({.devices = {{.compute_major = major, .compute_minor = minor}}})["gpu.family"], family);
  }
}

TEST(FeatureLabels, DescribeTheCommonestModelAndStayValid) {
  const Device odd{.name = "Odd (" + std::string(58, 'x') + ") name"};
  StringMap labels =
      Labels({"550.54", {}, {H100(), odd, odd, {.error = "lost"}}}, {{.pci_class = 0x0300}, {.pci_class = 0x0302}});
  EXPECT_EQ(labels["gpu.product"], "Odd-" + std::string(58, 'x'));
  EXPECT_EQ(labels["gpu.count"], "2");
  EXPECT_EQ(labels["gpu.mode"], "unknown");
  EXPECT_EQ(labels.at("cuda.driver.rev"), "");
  EXPECT_FALSE(labels.contains("gpu.memory"));
}

TEST(FeatureLabels, NameACliqueOnlyIfAllGpusAgree) {
  EXPECT_EQ(Labels({.devices = {{.clique = "a.1"}, {.clique = "a.1"}}})["gpu.clique"], "a.1");
  EXPECT_FALSE(Labels({.devices = {{.clique = "a.1"}, {.clique = "a.2"}}}).contains("gpu.clique"));
}

TEST(FeatureLabels, DoNotIncludeTheSwitches) {
  for (const char* key : {"nvidia.com/gpu.present", "nvidia.com/gpu.deploy.operands", "nvidia.com/mig.config",
                          "nvidia.com/cuda.a/b", "node-role.kubernetes.io/control-plane"}) {
    EXPECT_FALSE(IsFeatureLabel(key)) << key;
  }
}

TEST(Vgpu, IsReadFromTheVendorCapability) {
  std::string config(256, '\0');
  config[0x06] = 0x10;
  config[0x34] = 0x40;
  config.replace(0x40, 2, "\x05\x60");
  const std::string capability(
      "\x09\0\x1eVF"
      "\x01\x03x"
      "\0\x16"
      "460.16\0\0\0\0"
      "r460_00\0\0\0",
      30);
  config.replace(0x60, capability.size(), capability);
  StringMap labels = Labels({.devices = {H100()}}, {{.pci_class = 0x0300, .vgpu = ParseVgpu(config)}});
  EXPECT_EQ(labels["vgpu.present"], "true");
  EXPECT_EQ(labels["vgpu.host-driver-version"], "460.16");
  EXPECT_EQ(labels["vgpu.host-driver-branch"], "r460_00");

  EXPECT_FALSE(ParseVgpu(config.substr(0, 64)));  // All that a user other than root may read.
  config[0x41] = 0x40;                            // A list that loops.
  EXPECT_FALSE(ParseVgpu(config));
}

TEST(DiscoveryLabels, AreSpelledAsNodeFeatureDiscoveryDoes) {
  const host::Identity identity{.kernel = "5.15.0-112+rt", .os_release = {{"ID", "ubuntu"}, {"VERSION_ID", "22.04"}}};
  Strings labels;
  for (const auto& [key, value] : DiscoveryLabels({{.pci_class = 0x0302}, {.pci_class = 0x0403}}, identity)) {
    EXPECT_TRUE(IsDiscoveryLabel(key));
    labels.push_back(Format("{}={}", BaseName(key), value));
  }
  EXPECT_THAT(labels,
              ElementsAre("kernel-version.full=5.15.0-112_rt", "kernel-version.major=5", "kernel-version.minor=15",
                          "kernel-version.revision=0", "pci-0302_10de.present=true", "pci-10de.present=true",
                          "system-os_release.ID=ubuntu", "system-os_release.VERSION_ID=22.04",
                          "system-os_release.VERSION_ID.major=22", "system-os_release.VERSION_ID.minor=04"));
  EXPECT_THAT(DiscoveryLabels({{.pci_class = 0x0403}, {.pci_class = 0x0680}}, identity), IsEmpty());
}

}  // namespace
}  // namespace greenlight::gpu
