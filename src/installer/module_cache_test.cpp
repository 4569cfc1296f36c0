#include "installer/module_cache.h"

#include "installer/module_build.h"
#include "installer/module_loader.h"
#include "installer/next_kernel.h"
#include "tests/support/fixture.h"

namespace greenlight::installer {
namespace {

class ModuleCaching : public testing::Test {
 protected:
  static ModuleKey KeyFor(const std::string& driver) { return {"6.8.0", driver, "open", "x86_64"}; }

  Result<> Store(const std::string& driver, Standing standing) {
    Must(host_.WriteFile("/built/nvidia.ko", driver));
    return cache_.Store({KeyFor(driver), "#1", standing}, {host_.Locate("/built/nvidia.ko")});
  }

  TempFolder folder_ = Must(TempFolder::Create());
  host::Host host_{folder_.path()};
  ModuleCache cache_{host_};
};

TEST_F(ModuleCaching, AnEntryServesOnlyItsOwnKeyAndKernelBuild) {
  Must(Store("1", Standing::kValidated));
  EXPECT_TRUE(cache_.Find(KeyFor("1"), "#1"));
  EXPECT_FALSE(cache_.Find(KeyFor("1"), "#2"));
  for (const auto field :
       {&ModuleKey::kernel, &ModuleKey::driver, &ModuleKey::module_type, &ModuleKey::architecture, &ModuleKey::mofed}) {
    ModuleKey other = KeyFor("1");
    other.*field = "other";
    EXPECT_FALSE(cache_.Find(other));
  }
  Must(cache_.Mark(cache_.Find(KeyFor("1")).value_or(CacheEntry()), Standing::kTried));
  EXPECT_FALSE(cache_.Find(KeyFor("1")));
}

TEST_F(ModuleCaching, DamageIsFoundAndAFailedWriteLeavesNothing) {
  Must(Store("1", Standing::kBuilt));
  const CacheEntry entry = cache_.Find(KeyFor("1")).value_or(CacheEntry());
  EXPECT_THAT(Must(cache_.Unpack(entry, host_, "/out")), ElementsAre("/out/nvidia.ko"));
  const std::string kept = host_.Glob("/var/lib/greenlight/modules/*/nvidia.ko").at(0);
  EXPECT_EQ(host_.Stat(kept).value_or((struct stat){}).st_mode & 0777U, 0600U);
  Must(host_.WriteFile(kept, "2"));
  EXPECT_THAT(cache_.Unpack(entry, host_, "/out").error().message, HasSubstr("damaged"));
  EXPECT_FALSE(cache_.Store(entry, {host_.Locate("/built/nvidia.ko"), host_.Locate("/missing.ko")}));
  EXPECT_THAT(host_.Glob("/var/lib/greenlight/modules/*"), IsEmpty());
}

TEST_F(ModuleCaching, PruningKeepsTheDriverBeforeHoweverManyAreBuilt) {
  for (const char* driver : {"1", "2", "3"}) Must(Store(driver, Standing::kValidated));
  for (const char* driver : {"4", "5", "6"}) Must(Store(driver, Standing::kBuilt));
  std::string kept;
  for (const char* driver : {"1", "2", "3", "4", "5", "6"}) kept += cache_.Find(KeyFor(driver)) ? driver : "";
  EXPECT_EQ(kept, "2356");
}

TEST_F(ModuleCaching, TheNextKernelIsTheNewestThatCanBoot) {
  for (const char* kernel : {"6.8.0-9-generic", "6.8.0-51-generic", "6.8.0-100-generic"})
    Must(host_.WriteFile(Format("/boot/vmlinuz-{}", kernel), ""));
  for (const char* kernel : {"6.8.0-9-generic", "6.8.0-100-generic", "6.9.0-1-removed"})
    Must(host_.MakeFolder(Format("/lib/modules/{}", kernel)));
  EXPECT_EQ(FindNextKernel(host_, "6.8.0-51-generic"), "6.8.0-100-generic");
  EXPECT_EQ(FindNextKernel(host_, "6.8.0-100-generic"), "");
}

TEST(ModuleBuild, TakesTheCompilerThatTheKernelNames) {
  EXPECT_EQ(CompilerOf("#\nCONFIG_CC_VERSION_TEXT=\"x86_64-linux-gnu-gcc-12 (Ubuntu 12.3.0) 12.3.0\"\n"),
            "x86_64-linux-gnu-gcc-12");
  EXPECT_EQ(CompilerOf("CONFIG_CC_VERSION_TEXT=\"Debian clang version 14.0.6\"\n"), "clang");
  EXPECT_EQ(CompilerOf("CONFIG_CC_VERSION_TEXT=\"$(reboot) 1\"\n"), "gcc");
  EXPECT_EQ(CompilerOf(""), "gcc");
}

TEST(ModuleLoading, TellsAMissingGpuFromAModuleThatDoesNotFit) {
  EXPECT_EQ(ReadRefusal("insmod: ERROR: could not insert module nvidia.ko: No such device"), Refusal::kNoDevice);
  EXPECT_EQ(ReadRefusal("insmod: ERROR: could not insert module nvidia.ko: Invalid module format"), Refusal::kVersion);
  EXPECT_EQ(ReadRefusal("insmod: can't insert 'nvidia.ko': unknown symbol in module, or unknown parameter"),
            Refusal::kVersion);
  EXPECT_EQ(ReadRefusal("insmod: ERROR: could not insert module nvidia.ko: Key was rejected by service"),
            Refusal::kSignature);
  EXPECT_EQ(ReadRefusal("insmod: ERROR: could not insert module nvidia.ko: Permission denied"), Refusal::kOther);
}

}  // namespace
}  // namespace greenlight::installer
