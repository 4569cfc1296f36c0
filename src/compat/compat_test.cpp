#include "compat/kernels.h"
#include "compat/systems.h"
#include "tests/support/fixture.h"

namespace greenlight::compat {
namespace {

constexpr char kK80[] = "102d";
constexpr char kV100[] = "1db6";
constexpr char kT4[] = "1eb8";
constexpr char kGh200[] = "2342";
constexpr char kB200[] = "2901";

TEST(DefaultDriver, DrivesEachGeneration) {
  EXPECT_EQ(DefaultDriver({kK80}), (Driver{"470.256.02", kProprietary}));
  EXPECT_EQ(DefaultDriver({kV100}), (Driver{"580.178.04", kProprietary}));
  EXPECT_EQ(DefaultDriver({kT4, kV100}), (Driver{"580.178.04", kProprietary}));
  EXPECT_EQ(DefaultDriver({kT4}), (Driver{"595.91.07", kOpen}));
  EXPECT_EQ(DefaultDriver({kT4}, kProprietary), (Driver{"595.91.07", kProprietary}));
  EXPECT_EQ(DefaultDriver({kV100, kB200}), (Driver{"595.91.07", kOpen}));
  EXPECT_EQ(DefaultDriver({"3fff"}), (Driver{"595.91.07", kOpen}));
}

TEST(ModuleTypeFor, FollowsTheGpuThenTheBranch) {
  EXPECT_EQ(ModuleTypeFor("535.183.06", {kGh200}), kOpen);
  EXPECT_EQ(ModuleTypeFor("550.54.14", {kT4}), kProprietary);
  EXPECT_EQ(ModuleTypeFor("570", {kT4}), kOpen);
  EXPECT_EQ(ModuleTypeFor("sha256:abc", {kT4}), "auto");
}

TEST(WhyUnsupported, NamesWhatTheGpuNeeds) {
  EXPECT_THAT(Must(WhyUnsupported({"595.91.07", "auto"}, kV100)), HasSubstr("branch 580 or older"));
  EXPECT_THAT(Must(WhyUnsupported({"580.178.04", kOpen}, kV100)), HasSubstr("the proprietary kernel modules"));
  EXPECT_THAT(Must(WhyUnsupported({"550.163.01", kOpen}, kB200)), HasSubstr("branch 570 or newer"));
  EXPECT_THAT(Must(WhyUnsupported({"580.178.04", kProprietary}, kB200)), HasSubstr("the open kernel modules"));
  EXPECT_EQ(WhyUnsupported({"", "auto"}, kB200), std::nullopt);
}

TEST(FindClashes, IsCertainOnlyWhereItIsOnRecord) {
  const struct {
    const char* version;
    const char* type;
    const char* kernel;
    const char* expected;
  } cases[] = {
      {"535.129.03", kProprietary, "5.15.0-112-generic", "certain"},
      {"535.129.03", kProprietary, "5.15.0-105-generic", "none"},
      {"535.129.03", kOpen, "5.15.0-112-generic", "none"},
      {"535.161.07", kProprietary, "5.15.0-112-generic", "none"},
      {"545.23.08", kProprietary, "5.15.0-1063-azure", "certain"},
      {"535.129.03", kProprietary, "5.15.0-1030-azure", "none"},
      {"535.129.03", kProprietary, "5.15.0-200.131.27.el9uek.x86_64", "none"},
      {"470.223.02", kProprietary, "5.15.0-112-generic", "likely"},
      {"535.129.03", kOpen, "6.8.0-31-generic", "likely"},
      {"535.183.06", kOpen, "6.11.0-8-generic", "certain"},
      {"560.35.03", kOpen, "6.11.0-8-generic", "none"},
      {"580.82.07", kOpen, "6.18.1", "none"},
      {"580.105.08", kOpen, "6.18.1", "certain"},
      {"535.309.01", kOpen, "6.19.2", "likely"},
      {"535", kProprietary, "5.15.0-112-generic", "none"},
  };
  for (const auto& c : cases) {
    const std::vector<Clash> clashes = FindClashes({c.version, c.type}, c.kernel);
    const char* certainty = clashes.empty() || !clashes[0].certain ? "likely" : "certain";
    EXPECT_STREQ(clashes.empty() ? "none" : certainty, c.expected) << c.version << " on " << c.kernel;
  }
}

TEST(ReleaseThatBuilds, StaysInTheBranchWhereItCanAndNeverRepeatsTheFailure) {
  EXPECT_EQ(ReleaseThatBuilds({"535.129.03", kProprietary}, "5.15.0-112-generic", {kT4}), "535.309.01");
  EXPECT_EQ(ReleaseThatBuilds({"550.90.07", kOpen}, "6.15.1", {kT4}), "570.211.01");
  EXPECT_EQ(ReleaseThatBuilds({"550.90.07"}, "6.12.98", {}, "too few arguments to function 'pci_resize_resource'"),
            "570.211.01");
  EXPECT_EQ(ReleaseThatBuilds({"580.178.04", kProprietary}, "6.8.0", {kV100}), "");
}

TEST(Systems, GetTheirOwnTagAndPackage) {
  EXPECT_EQ(ImageSuffix({"rhel", "9.4"}), "rhel9");
  EXPECT_EQ(ImageSuffix({"rhcos", "4.18"}), "rhcos4.18");
  EXPECT_THAT(FabricManagerSteps({"ubuntu", "22.04"}, "570.86.15"),
              HasSubstr("apt install 'nvidia-fabricmanager-570=570.86.15*'"));
  EXPECT_THAT(FabricManagerSteps({"centos", "7"}, "470.57.02"),
              HasSubstr("yum install nvidia-fabric-manager-470.57.02"));
  EXPECT_THAT(FabricManagerSteps({"almalinux", "9.4", "rhel centos"}, "580.95.05"),
              HasSubstr("dnf install nvidia-fabricmanager-580.95.05"));
}

}  // namespace
}  // namespace greenlight::compat
