#include "inject/handler.h"

#include "inject/low_level.h"
#include "tests/support/fixture.h"

namespace greenlight::inject {
namespace {

TEST(Invocation, FindsTheVerbAndTheBundle) {
  const std::pair<const char*, const char*> cases[] = {
      {"--root /run/r --log /l --log-format json create --bundle /b --pid-file /p id", "/b"},
      {"--systemd-cgroup create -b=/b id", "/b"},
      {"create id", "."},
      {"--root create delete id", ""},
      {"exec id create --bundle /b", ""},
      {"kill create", ""},
      {"features", ""},
  };
  for (const auto& [line, bundle] : cases) {
    const Invocation invocation = ParseInvocation(Split(line, " "));
    EXPECT_EQ(invocation.creates ? invocation.bundle : "", bundle) << line;
  }
}

TEST(LowLevel, IsFoundOutsidePathAndKeepsItsOwnContainers) {
  const FixtureHost host;
  host.Put("/var/lib/rancher/rke2/bin/runc", "", 0755);
  host.Put("/opt/bin/crun", "", 0755);
  host.Put("/state/by-runc/state.json", "");
  host.Put("/state/by-crun/status", "");
  const auto find = [&](const char* preferred, const char* line) {
    return FindLowLevel(host, preferred, ".:/opt/bin", ParseInvocation(Split(line, " "))).value_or("(none)");
  };
  EXPECT_EQ(find("docker-runc,runc,crun", "create id"), "/var/lib/rancher/rke2/bin/runc");
  EXPECT_EQ(find("/opt/bin/crun", "--root /state create by-runc"), "/opt/bin/crun");
  EXPECT_EQ(find("/opt/bin/crun", "--root /state exec --process p by-runc"), "/var/lib/rancher/rke2/bin/runc");
  EXPECT_EQ(find("runc", "--root=/state delete --force by-crun"), "/opt/bin/crun");
  EXPECT_EQ(find("youki", "create id"), "(none)");
}

class Handler : public testing::Test {
 protected:
  std::string Config(const std::string& variable) {
    const std::string text =
        R"({ "future": {"big": 18446744073709551615}, "process": {"env": [")" + variable + R"("]} })";
    host_.Put("/bundle/config.json", text);
    return text;
  }
  Result<> Prepare() { return PrepareBundle(host_.Locate("/bundle"), {.cdi_folder = host_.root()}); }

  FixtureHost host_;
};

TEST_F(Handler, LeavesOtherContainersByteForByteWhateverTheDriversState) {
  for (const char* spec : {"", "{broken"}) {
    if (*spec != '\0') host_.Put(cdi::FileName(cdi::kGpuKind), spec);
    for (const char* variable : {"A=b", "NVIDIA_VISIBLE_DEVICES=void"}) {
      const std::string before = Config(variable);
      Must(Prepare());
      EXPECT_EQ(host_.Get("/bundle/config.json"), before);
    }
  }
}

TEST_F(Handler, SaysWhyANamedGpuCannotBeHad) {
  Config("NVIDIA_VISIBLE_DEVICES=0");
  EXPECT_THAT(ErrorOf(Prepare()), HasSubstr("this node's GPUs are not ready"));
}

TEST_F(Handler, AddsTheDeviceWithItsCgroupRuleAndKeepsUnknownFields) {
  host_.Put(cdi::FileName(cdi::kGpuKind),
            cdi::Write({.devices = {{"0", {.device_nodes = {{"/dev/nvidia0", "/dev/zero"}}}}},
                        .common = {.environment = {"NVIDIA_VISIBLE_DEVICES=void"}}}));
  Config("NVIDIA_VISIBLE_DEVICES=0");
  Must(Prepare());
  const Json config = Must(ParseJson(host_.Get("/bundle/config.json")));
  EXPECT_EQ(Serialize(At(config, "future", "big")), "18446744073709551615");
  EXPECT_EQ(At(config, "process", "env"), Yaml("[NVIDIA_VISIBLE_DEVICES=void]"));
  EXPECT_EQ(At(config, "linux"), Yaml(R"(
    resources: {devices: [{type: c, major: 1, minor: 5, allow: true, access: rwm}]}
    devices: [{type: c, major: 1, minor: 5, path: /dev/nvidia0, fileMode: 438, uid: 0, gid: 0}])"));
}

TEST_F(Handler, AppliesOtherVendorsSpecsAndDisplacesNvidiasOldHook) {
  host_.Put("/vendor.yaml", R"(kind: vendor.com/nic
containerEdits: {hooks: [{hookName: createContainer, path: /hook}]}
devices: [{name: a, containerEdits: {env: [NIC=a], deviceNodes: [{path: /dev/null}]}}])");
  host_.Put("/bundle/config.json", Serialize(Yaml(R"(
    process: {env: [NVIDIA_VISIBLE_DEVICES=vendor.com/nic=a]}
    hooks: {prestart: [{path: /usr/bin/nvidia-container-runtime-hook}, {path: /theirs}]})")));
  Must(Prepare());
  const Json config = Must(ParseJson(host_.Get("/bundle/config.json")));
  EXPECT_EQ(Items(At(config, "process", "env")).back(), "NIC=a");
  EXPECT_EQ(At(Items(At(config, "linux", "devices")).at(0), "minor"), 3);
  EXPECT_EQ(
      At(config, "hooks"),
      Yaml("{prestart: [{path: /theirs}], createContainer: [{path: /hook, args: [], env: [NVIDIA_CTK_DEBUG=false]}]}"));
  Config("NVIDIA_VISIBLE_DEVICES=vendor.com/nic=b");
  EXPECT_EQ(ErrorOf(Prepare()), "unresolvable CDI devices vendor.com/nic=b");
}

TEST_F(Handler, BecomesTheLowLevelRuntimeWithTheSameArguments) {
  host_.Put("/nvidia-container-runtime", Must(ReadFile(InBuild("bin/greenlight-runtime"))), 0755);
  host_.Put(kHandlerSettingsFile, R"({"lowLevelRuntime": "/bin/echo"})");
  EXPECT_EQ(Must(OutputOf({.arguments = {host_.Locate("/nvidia-container-runtime"), "state", "a b"}})), "state a b\n");
}

}  // namespace
}  // namespace greenlight::inject
