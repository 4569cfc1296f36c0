#include "runtime/containerd_config.h"

#include "runtime/toml.h"
#include "tests/support/fixture.h"

namespace greenlight::runtime {
namespace {

constexpr char kCri[] = "io.containerd.grpc.v1.cri";

Wanted Nvidia() { return {.handlers = {{"nvidia", "/opt/shim"}}, .enable_cdi = true}; }

std::string Edited(const std::optional<std::string>& text, const Wanted& wanted = Nvidia()) {
  return Must(PlanEdit({{"/config.toml", text}}, wanted)).content;
}

Json CriOf(const std::string& text, const char* plugin = kCri) { return At(Must(ParseToml(text)), "plugins", plugin); }

bool KeepsEveryByte(std::string_view before, std::string_view after) {
  for (const char byte : after) {
    if (before.starts_with(byte)) before.remove_prefix(1);
  }
  return before.empty();
}

TEST(ContainerdEdit, ChangesOnlyWhatItMustAndClonesTheDefaultHandler) {
  EXPECT_EQ(Edited(R"(version = 2 # ours
[plugins."io.containerd.grpc.v1.cri"]
  name = "é"
  enable_cdi   = false # why not
  [plugins."io.containerd.grpc.v1.cri".containerd]
    default_runtime_name = "crun"
    runtimes.crun = { runtime_type = "t", options = { SystemdCgroup = true, binaryName = "/bin/crun" } }
)"),
            R"(version = 2 # ours
[plugins."io.containerd.grpc.v1.cri"]
  name = "é"
  enable_cdi   = true # why not
  [plugins."io.containerd.grpc.v1.cri".containerd]
    default_runtime_name = "crun"
    runtimes.crun = { runtime_type = "t", options = { SystemdCgroup = true, binaryName = "/bin/crun" } }

[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.nvidia]
  runtime_type = "t"

[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.nvidia.options]
  SystemdCgroup = true
  binaryName = "/opt/shim"
)");
}

TEST(ContainerdEdit, WorksOnFilesAsPeopleSaveThem) {
  for (const std::string text : {
           "",
           "# nothing yet",
           "version = 2",
           "\xEF\xBB\xBFversion = 2\r\n[plugins.'io.containerd.grpc.v1.cri'] # c\r\nsandbox_image = 'p'\r\n",
           "version = 2\n[plugins]\n\t[plugins.\"io.containerd.grpc.v1.cri\".cni]\n\t\tbin_dir = \"/usr/lib/cni\"\n",
           "version = 2\nplugins.'io.containerd.grpc.v1.cri'.sandbox_image = 'p'\n",
           "version = 2\n[plugins]\n'io.containerd.grpc.v1.cri' = { 'é' = 1, containerd = { runtimes = { runc = { "
           "runtime_type = 'io.containerd.runc.v2' } } } }\n",
           "version = 2\nplugins = {}\n",
       }) {
    SCOPED_TRACE(text);
    const std::string edited = Edited(text);
    const Json cri = CriOf(edited);
    EXPECT_EQ(At(cri, "enable_cdi"), true);
    EXPECT_EQ(At(cri, "containerd", "runtimes"),
              Yaml("{runc: {runtime_type: io.containerd.runc.v2}, nvidia: {runtime_type: io.containerd.runc.v2, "
                   "options: {BinaryName: /opt/shim}}}"));
    EXPECT_TRUE(KeepsEveryByte(text, edited));
    EXPECT_EQ(Edited(edited), edited);
    EXPECT_EQ(std::ranges::count(edited, '\r'), text.contains('\r') ? std::ranges::count(edited, '\n') : 0);
  }
}

TEST(ContainerdEdit, UsesTheTableOfTheFilesVersion) {
  EXPECT_EQ(At(CriOf(Edited(std::nullopt)), "enable_cdi"), true);
  EXPECT_EQ(At(CriOf(Edited("root = '/x'\n"), "cri"), "enable_cdi"), true);
  EXPECT_EQ(At(CriOf(Edited("version = 3\n"), "io.containerd.cri.v1.runtime"), "enable_cdi"), true);
}

TEST(ContainerdEdit, SetsTheDefaultOnlyOnRequest) {
  Wanted wanted = Nvidia();
  EXPECT_EQ(At(CriOf(Edited("", wanted)), "containerd", "default_runtime_name"), nullptr);
  wanted.default_handler = "nvidia";
  EXPECT_EQ(At(CriOf(Edited("", wanted)), "containerd", "default_runtime_name"), "nvidia");
}

TEST(ContainerdEdit, GoesIntoTheImportThatWouldOverrideIt) {
  const FixtureHost host;
  host.Put("/etc/c/config.toml", "version = 2\nimports = ['conf.d/*.toml', '/etc/c/config.toml']\n");
  host.Put("/etc/c/conf.d/1.toml", "[plugins.'io.containerd.grpc.v1.cri']\nsandbox_image = 'p'\n");
  host.Put("/etc/c/conf.d/2.toml", "[debug]\nlevel = 'info'\n");
  EXPECT_EQ(Must(PlanEdit(Must(ReadConfigFiles(host, "/etc/c/config.toml")), Nvidia())).before.path,
            "/etc/c/conf.d/1.toml");
}

TEST(ContainerdEdit, RefusesABrokenFileWithItsLine) {
  EXPECT_THAT(ErrorOf(PlanEdit({{"/config.toml", "version = 2\n\n[plugins\n"}}, Nvidia())),
              HasSubstr("/config.toml: line 3: "));
}

}  // namespace
}  // namespace greenlight::runtime
