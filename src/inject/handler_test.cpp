#include "inject/handler.h"

#include "inject/oci_config.h"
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

TEST(RequestedGpus, FollowTheVariable) {
  const std::pair<const char*, std::optional<Strings>> cases[] = {
      {"", std::nullopt},
      {"0, void", std::nullopt},
      {"0,all", Strings{"all"}},
      {"none,all", Strings()},
      {" 1 ,GPU-a", Strings{"1", "GPU-a"}},
      {"management.nvidia.com/gpu=all", Strings{"all"}},
  };
  for (const auto& [value, gpus] : cases) {
    const Json config =
        Yaml(Format("process: {{env: [NVIDIA_VISIBLE_DEVICES=2, 'NVIDIA_VISIBLE_DEVICES={}']}}", value));
    EXPECT_EQ(RequestedGpus(config, true), gpus) << value;
  }
}

TEST(RequestedGpus, AreRefusedToWhoMayNotAsk) {
  Json config = Yaml("process: {env: [NVIDIA_VISIBLE_DEVICES=all]}");
  EXPECT_FALSE(RequestedGpus(config, false));
  Make(config, "linux") = Yaml("devices: [{path: /dev/nvidiactl}]");
  EXPECT_FALSE(RequestedGpus(config, true));
  Make(config, "process", "capabilities") = Yaml("bounding: [CAP_SYS_ADMIN]");
  EXPECT_TRUE(RequestedGpus(config, false));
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

TEST_F(Handler, BecomesTheLowLevelRuntimeWithTheSameArguments) {
  host_.Put("/nvidia-container-runtime", Must(ReadFile(InBuild("bin/greenlight-runtime"))), 0755);
  host_.Put(kHandlerSettingsFile, R"({"lowLevelRuntime": "/bin/echo"})");
  EXPECT_EQ(Must(OutputOf({.arguments = {host_.Locate("/nvidia-container-runtime"), "state", "a b"}})), "state a b\n");
}

}  // namespace
}  // namespace greenlight::inject
