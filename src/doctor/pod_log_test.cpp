#include "doctor/pod_log.h"

#include "tests/support/fixture.h"

namespace greenlight::doctor {
namespace {

Json PodWith(const char* status, const char* ready = "False") {
  return Must(ParseJson(
      Format(R"({{"status": {{"conditions": [{{"type": "Ready", "status": "{}"}}], "containerStatuses": [{}]}}}})",
             ready, status)));
}

constexpr char kFirstRun[] = R"({"name": "driver", "state": {"running": {}}})";
constexpr char kLooping[] = R"({"name": "driver", "state": {"waiting": {}}, "lastState": {"terminated": {}}})";

Result<> Found(const std::string& /*container*/, std::string& out) {
  out += "failed\n";
  return {};
}

Result<> Refused(const std::string& /*container*/, std::string& /*out*/) { return Fail(ErrorKind::kInvalid, "none"); }

TEST(ReadPodLog, FindsTheRunThatEndedAfterThePodWasListed) {
  EXPECT_EQ(ReadPodLog(PodWith(kFirstRun), /*previous=*/true, Found).text, "==== driver ====\nfailed\n");
  EXPECT_EQ(ReadPodLog(PodWith(kFirstRun, "True"), /*previous=*/true, Found).text, "");
}

TEST(ReadPodLog, MissesOnlyALogThatShouldBeThere) {
  const PodLog guessed = ReadPodLog(PodWith(kFirstRun), /*previous=*/true, Refused);
  EXPECT_EQ(guessed.text, "");
  EXPECT_TRUE(guessed.outcome);
  EXPECT_FALSE(ReadPodLog(PodWith(kFirstRun), /*previous=*/false, Refused).outcome);
  EXPECT_FALSE(ReadPodLog(PodWith(kLooping), /*previous=*/true, Refused).outcome);
  EXPECT_TRUE(ReadPodLog(PodWith(R"({"state": {"waiting": {}}})"), /*previous=*/false, Refused).outcome);
}

}  // namespace
}  // namespace greenlight::doctor
