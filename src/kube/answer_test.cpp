#include "kube/answer.h"

#include "tests/support/fixture.h"

namespace greenlight::kube {
namespace {

TEST(ParseAnswer, LeavesOutWhatNothingReads) {
  const Json page = Must(ParseAnswer(R"({"items": [
      {"metadata": {"managedFields": [{"fieldsV1": {"f:a\"b": {}}, "n": [1, "\n"]}], "name": "a"},
       "status": {"phase": "x", "images": [{"names": ["b"]}]}},
      {"metadata": {"managedFields": null}, "status": {"images": "a\tb", "count": 1}}]})"));
  EXPECT_EQ(Serialize(page), R"({"items":[{"metadata":{"name":"a"},"status":{"phase":"x"}},)"
                             R"({"metadata":{},"status":{"count":1}}]})");
}

TEST(ParseAnswer, KeepsTheSameNamesElsewhere) {
  for (const char* text : {
           R"({"metadata": {"labels": {"images": "1", "status": "2", "managedFields": "3"}, "images": [], "": 1}})",
           R"([{"status": "True"}, {"images": [1]}, {"status": [{"images": 2}]}, {"status": {"x\nimages": 3}}])",
           R"({"a\"b": ["\u00e9\n", -1, 18446744073709551615, 0.5, true, null, {}, []]})",
       }) {
    EXPECT_EQ(Must(ParseAnswer(text)), Must(ParseJson(text))) << text;
  }
}

TEST(ParseAnswer, RefusesWhatIsNotOneWholeValue) {
  for (const char* text : {"", "{} {}", R"({"status": {"images": [1,)", R"({"status": {"images": [}]}})"})
    EXPECT_TRUE(FailedWith(ParseAnswer(text), ErrorKind::kInvalid)) << text;
}

}  // namespace
}  // namespace greenlight::kube
