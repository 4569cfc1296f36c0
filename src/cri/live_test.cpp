#include "cri/live.h"

#include "tests/support/fixture.h"

namespace greenlight::cri {
namespace {

TEST(Live, ContainerdHasCdiByItsVersionAndItsWord) {
  const auto cdi = [](const char* version, const char* config) {
    const Live live = FromContainerd(version, Yaml(config));
    return std::pair(live.has_cdi, live.cdi_enabled);
  };
  EXPECT_EQ(cdi("1.6.20", "{}"), std::pair(false, false));
  EXPECT_EQ(cdi("1.7.11-k3s2", "enableCDI: false"), std::pair(true, false));
  EXPECT_EQ(cdi("2.1.9", "enableCDI: false"), std::pair(true, false));
  EXPECT_EQ(cdi("2.3.4", "{}"), std::pair(true, true));
}

TEST(Live, CrioIsReadFromTheConfigurationThatItServes) {
  const Live live = FromCrio("1.28.4", R"([crio]
  [crio.runtime]
    default_runtime = "crun"
    cdi_spec_dirs = ["/etc/cdi", "/var/run/cdi"]
    [crio.runtime.runtimes]
      [crio.runtime.runtimes.crun]
        runtime_path = "/usr/libexec/crio/crun"
        [crio.runtime.runtimes.crun.default_annotations]
          runtime_path = "no"
      [crio.runtime.runtimes.nvidia-cdi]
  [crio.image]
)");
  EXPECT_EQ(live.handlers, (StringMap{{"crun", "/usr/libexec/crio/crun"}, {"nvidia-cdi", ""}}));
  EXPECT_EQ(live.default_handler, "crun");
  EXPECT_THAT(live.cdi_folders, ElementsAre("/etc/cdi", "/var/run/cdi"));
  EXPECT_TRUE(live.cdi_enabled);
  EXPECT_FALSE(FromCrio("1.22.0", "").cdi_enabled);
}

}  // namespace
}  // namespace greenlight::cri
