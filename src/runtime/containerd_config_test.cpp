#include "runtime/containerd_config.h"

#include "runtime/toml.h"
#include "tests/support/fixture.h"

namespace greenlight::runtime {
namespace {

constexpr char kCri[] = "io.containerd.grpc.v1.cri";

Wanted Nvidia() { return {.handlers = {{"nvidia", "/opt/shim"}}, .cdi = true}; }

std::string Edited(const std::optional<std::string>& text, const Wanted& wanted = Nvidia()) {
  return Must(EditContainerd({{"/config.toml", text}}, {}, wanted)).after;
}

Json CriOf(const std::string& text, const char* plugin = kCri) { return At(Must(ParseToml(text)), "plugins", plugin); }

bool KeepsEveryByte(std::string_view before, std::string_view after) {
  for (const char byte : after) {
    if (before.starts_with(byte)) before.remove_prefix(1);
  }
  return before.empty();
}

TEST(Toml, DoesNotEditWhatItCannotRead) {
  const std::string mark(kByteOrderMark);
  EXPECT_EQ(Must(SetToml(mark + "a = 1\n", {"a"}, 2)), mark + "a = 2\n");
  EXPECT_FALSE(SetToml(mark + mark + "a = 1\n", {"a"}, 2));
  const Result<Json> deep = ParseToml("\n" + Join(Strings(200'000, "a"), ".") + " = 1\n");
  ASSERT_FALSE(deep);
  EXPECT_EQ(deep.error().message, "line 2: it has more than 1000 dots");
}

TEST(ContainerdEdit, ChangesOnlyWhatItMustAndClonesTheDefaultHandler) {
  EXPECT_EQ(Edited(R"(version = 2 # ours
[plugins."io.containerd.grpc.v1.cri"]
  name = "é"
  enable_cdi   = false # why not
  [plugins."io.containerd.grpc.v1.cri".containerd]
    default_runtime_name = "crun"
    runtimes.crun = { runtime_type = "runc.v2", options = { SystemdCgroup = true, binaryName = "/bin/crun" } }
)"),
            R"(version = 2 # ours
[plugins."io.containerd.grpc.v1.cri"]
  name = "é"
  enable_cdi   = true # why not
  [plugins."io.containerd.grpc.v1.cri".containerd]
    default_runtime_name = "crun"
    runtimes.crun = { runtime_type = "runc.v2", options = { SystemdCgroup = true, binaryName = "/bin/crun" } }

[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.nvidia]
  runtime_type = "runc.v2"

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
  const Json v3 = CriOf(Edited("version = 3\n"), "io.containerd.cri.v1.runtime");
  EXPECT_EQ(At(v3, "containerd", "runtimes", "nvidia", "options", "BinaryName"), "/opt/shim");
  EXPECT_EQ(At(v3, "enable_cdi"), nullptr);  // It is on already, and the key is deprecated.
}

TEST(ContainerdEdit, SetsTheDefaultOnlyOnRequest) {
  Wanted wanted = Nvidia();
  EXPECT_EQ(At(CriOf(Edited("", wanted)), "containerd", "default_runtime_name"), nullptr);
  wanted.default_handler = "nvidia";
  EXPECT_EQ(At(CriOf(Edited("", wanted)), "containerd", "default_runtime_name"), "nvidia");
}

TEST(ContainerdEdit, GoesIntoADropInOnlyWhereThatMerges) {
  const std::vector<ConfigFile> files = {{"/main", "version = 2\n"},
                                         {"/cri", "[plugins.'io.containerd.grpc.v1.cri']\nsandbox_image = 'p'\n"},
                                         {"/debug", "[debug]\nlevel = 'info'\n"}};
  Wanted wanted = Nvidia();
  wanted.version = "1.7.24";
  EXPECT_EQ(Must(EditContainerd(files, ConfigFile{"/ours"}, wanted)).path, "/cri");
  wanted.version = "2.1.9";
  const transaction::FileEdit edit = Must(EditContainerd(files, ConfigFile{"/ours"}, wanted));
  EXPECT_EQ(edit.path, "/ours");
  EXPECT_THAT(edit.after, testing::StartsWith("version = 2\n"));
}

TEST(ContainerdEdit, LeavesAHandlerThatExistsUnlessItsBinaryIsGone) {
  const std::string text = "[plugins.cri]\nenable_cdi = true\ncontainerd.runtimes.nvidia.options.binaryName = '/old'\n";
  Wanted wanted = Nvidia();
  EXPECT_EQ(Edited(text, wanted), text);
  wanted.missing_binary = "/old";
  EXPECT_THAT(Edited(text, wanted), testing::EndsWith("options.binaryName = \"/opt/shim\"\n"));
}

TEST(ContainerdEdit, RefusesABrokenFileWithItsLine) {
  EXPECT_THAT(ErrorOf(EditContainerd({{"/config.toml", "version = 2\n\n[plugins\n"}}, {}, Nvidia())),
              HasSubstr("/config.toml: line 3: "));
}

}  // namespace
}  // namespace greenlight::runtime
