#include "inject/loader.h"

#include <sys/utsname.h>

#include "inject/hook.h"
#include "tests/support/fixture.h"

namespace greenlight::inject {
namespace {

// A real image, in that real loaders run a program in it. It prints the version of the libcuda that it was given.
class Image : public testing::Test {
 protected:
  Image() {
    bundle_.Put("/config.json", R"({"root": {"path": "rootfs"}})");
    Must(bundle_.MakeFolder("/rootfs"));
    Library("/driver/libcuda.so.535.10", "host");
  }

  void Compile(const std::string& path, const std::string& source, Strings flags) {
    bundle_.Put("/source.c", source);
    Must(image_.MakeFolder(DirName(path)));
    flags.insert(flags.begin(), {"/usr/bin/cc", "-fPIC", bundle_.Locate("/source.c"), "-o", image_.Locate(path)});
    Must(OutputOf({.arguments = flags, .environment = {"PATH=/usr/bin"}}));
  }

  void Library(const std::string& path, const std::string& name, const std::string& note = "") {
    std::string source = Format(R"(const char* origin(void) {{ return "{}"; }})", name);
    if (!note.empty()) {
      source += Format(R"(__attribute__((section(".note.cuda.fwd_compatibility"), aligned(4), used))
          const struct {{ int sizes[3]; char owner[20], text[64]; }} note = {{{{19, 64, 1}}, "NVIDIA Corporation", {}}};)",
                       Serialize(Json(note)));
    }
    Compile(path, source, {"-shared", "-nostdlib", "-Wl,-soname,libcuda.so.1"});
  }

  void Hook(const std::string& line) {
    Must(RunHook(Split(line, " "), Serialize(JsonObject{{"bundle", bundle_.root()}})));
  }
  void Prepare() {
    Hook(
        "prepare --host-driver-version=535.10 --link=libcuda.so.535.10::/driver/libcuda.so.1 "
        "--library=/driver/libcuda.so.1");
  }

  // With glibc and nothing else, as in a distroless image.
  std::string Origin() {
    Compile("/program", "int puts(const char*); const char* origin(void); int main() { puts(origin()); }",
            {image_.Locate("/driver/libcuda.so.535.10")});
    for (const std::string& word : Split(Must(OutputOf({.arguments = {"/usr/bin/ldd", "/bin/true"}})), " \t\n")) {
      if (word.starts_with('/')) Must(image_.WriteFile(word, Must(ReadFile(word)), 0755));
    }
    return std::string(Trim(Must(greenlight::Run({.arguments = {"/program"}, .root = image_.root()})).out));
  }

  FixtureHost bundle_;
  host::Host image_{bundle_.Locate("/rootfs")};
};

TEST_F(Image, WithNoEtcFindsTheDriver) {
  EXPECT_EQ(Origin(), "");
  Prepare();
  EXPECT_EQ(Origin(), "host");
}

TEST_F(Image, UsesItsOwnNewerDriverOnlyIfThatSuitsTheHosts) {
  const std::tuple<const char*, const char*, const char*> cases[] = {
      {"570.86.15", "", "image"},
      {"535.200", "", "host"},
      {"535.200", R"({"Driver": [470, 535]})", "image"},
      {"535.9", R"({"Driver": [535]})", "host"},
      {"580.1", R"({"Driver": [570]})", "host"},
  };
  for (const auto& [version, note, expected] : cases) {
    for (const std::string& path : image_.Glob("/usr/local/cuda/compat/*")) Must(image_.Remove(path));
    Must(image_.Remove("/etc/ld.so.cache"));
    Library(Format("/usr/local/cuda/compat/libcuda.so.{}", version), "image", note);
    Prepare();
    EXPECT_EQ(Origin(), expected) << version << note;
  }
}

TEST_F(Image, IsServedByTheCommandsOfNvidiasHookToo) {
  Hook("--debug some-future-hook --flag");
  Hook("create-symlinks --link libcuda.so.1::/driver/libcuda.so");
  Hook("update-ldcache --ldconfig-path /sbin/ldconfig --folder /driver");
  EXPECT_EQ(image_.ReadLink("/driver/libcuda.so"), "libcuda.so.1");
  EXPECT_EQ(Origin(), "host");
  Library("/usr/local/cuda/compat/libcuda.so.570.1", "image");
  Hook("enable-cuda-compat --host-driver-version=535.10");
  Hook("update-ldcache --folder /driver");
  EXPECT_EQ(Origin(), "image");
}

TEST_F(Image, WithMuslFindsTheDriverAndItsOwnLibraries) {
  utsname system{};
  uname(&system);
  const std::string loader = Format("/lib/ld-musl-{}.so.1", system.machine);
  const host::Host package(InCache("musl"));
  Must(image_.WriteFile(loader, Must(package.ReadFile(loader)), 0755));
  Compile("/usr/lib/libown.so", "", {"-shared", "-nostdlib", "-Wl,-soname,libown.so"});
  Compile("/program", "void _start(void) {}",
          {"-nostdlib", "-Wl,--no-as-needed", image_.Locate("/driver/libcuda.so.535.10"),
           image_.Locate("/usr/lib/libown.so")});
  Prepare();
  const std::string found = Must(OutputOf({.arguments = {loader, "--list", "/program"}, .root = image_.root()}));
  EXPECT_THAT(found, HasSubstr("=> /driver/libcuda.so.1"));
  EXPECT_THAT(found, HasSubstr("=> /usr/lib/libown.so"));
}

}  // namespace
}  // namespace greenlight::inject
