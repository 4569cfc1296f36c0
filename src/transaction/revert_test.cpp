#include "transaction/revert.h"

#include "tests/support/fixture.h"

namespace greenlight::transaction {
namespace {

TEST(Unapply, KeepsWhatOthersHaveChangedAndGivesUpOnOurOwnLines) {
  const std::string before = "# mine\r\n[cri]\r\ncdi = false\r\nx = 1\r\n";
  const std::string ours = "[cri.nvidia]\r\nbinary = 'a'\r\n";
  const std::string after = "# mine\r\n[cri]\r\ncdi = true\r\nx = 1\r\n" + ours;
  EXPECT_EQ(Unapply(before, after, after), before);
  EXPECT_EQ(Unapply(before, after, "top = 1\n" + after + "\n[theirs]\ny = 2"),
            "top = 1\n" + before + "\n[theirs]\ny = 2");
  EXPECT_EQ(Unapply(before, after, "[cri]\r\ncdi = true\r\nx = 1\r\n"), "[cri]\r\ncdi = false\r\nx = 1\r\n");
  EXPECT_EQ(Unapply(before, after, "new = 1\n" + before), "new = 1\n" + before);
  EXPECT_EQ(Unapply(before, after, after + "inside = 'our table'\n"), std::nullopt);
  EXPECT_EQ(Unapply(before, after, before + "[cri.nvidia]\r\nbinary = 'b'\r\n"), std::nullopt);
}

TEST(RevertAll, GoesBackThroughEveryChangeAndRemovesFilesThatWeMade) {
  const TempFolder folder = Must(TempFolder::Create());
  const host::Host host(folder.path());
  for (const auto& [path, content] : StringMap{{"/config", "a\nb\nc\n"}, {"/drop-in", "d\n"}, {"/edited", "E\n"}})
    Must(host.WriteFile(path, content));
  const Journal journal = {
      {{.edits = {{"/config", "a\n", "a\nb\n"}, {"/drop-in", std::nullopt, "d\n"}}}, Phase::kSucceeded},
      {{.edits = {{"/config", "", "a\n"}}}, Phase::kFailed},
      {{.edits = {{"/config", "a\nb\n", "a\nb\nc\n"}, {"/edited", "", "e\n"}}}, Phase::kSucceeded}};
  EXPECT_THAT(RevertAll(host, journal), ElementsAre(HasSubstr("/edited")));
  EXPECT_EQ(Must(host.ReadFile("/config")), "a\n");
  EXPECT_EQ(Must(host.ReadFile("/edited")), "E\n");
  EXPECT_FALSE(host.Exists("/drop-in"));
}

}  // namespace
}  // namespace greenlight::transaction
