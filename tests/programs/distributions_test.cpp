// Each tests/hosts/NAME.yaml is a host, and NAME.golden is what `inspect` plans for it. To rewrite those after a
// deliberate change: GREENLIGHT_UPDATE_GOLDEN=1 ./dev unit 'Distributions.*'

#include "tests/support/fixture.h"

namespace greenlight {
namespace {

void LayOut(const FixtureHost& host, const Json& description) {
  host.Simulate("create t4 a; install-driver; use");
  for (const auto& [path, target] : Members(At(description, "links"))) Must(host.MakeLink(path, Text(target)));
  for (const auto& [path, content] : Members(At(description, "files"))) host.Put(path, Spelling(content));
  for (const auto& [pid, line] : Members(At(description, "processes"))) {
    host.Put(Format("/proc/{}/cmdline", std::string_view(pid)),
             Join(Split(Text(line), " "), std::string_view("\0", 1)));
  }
}

std::string PlanFor(const FixtureHost& host) {
  const Exit exit =
      Must(Run({.arguments = {InBuild("bin/greenlight"), "inspect", "--host-root", host.root(), "-o", "json"}}));
  const Json answer = Must(ParseJson(exit.out));
  std::string plan = Format("exit: {}\n", exit.status);
  for (const auto& [key, value] : Members(At(answer, "runtime"))) {
    if (!Text(value).empty()) plan += Format("{}: {}\n", std::string_view(key), Text(value));
  }
  for (const Json& finding : Items(At(answer, "findings"))) {
    plan += Format("{}: {}\n", Text(At(finding, "reason")), Text(At(finding, "cause")));
    for (const Json& line : Items(At(finding, "evidence"))) plan += Format("  {}\n", Text(line));
  }
  for (const Json& edit : Items(At(answer, "runtime", "edits"))) {
    plan += Format("--- {}\n{}", Text(At(edit, "path")), Text(At(edit, "content")));
    host.Put(Text(At(edit, "path")), Text(At(edit, "content")));
  }
  return plan;
}

TEST(Distributions, GetTheirGoldenPlansAndThenNeedNoFurtherEdit) {
  const host::Host folder(InRepository("tests/hosts"));
  const Strings names = folder.Glob("/*.yaml");
  EXPECT_GE(names.size(), 12U);
  for (const std::string& name : names) {
    SCOPED_TRACE(name);
    const FixtureHost host;
    LayOut(host, Yaml(Must(folder.ReadFile(name))));
    ExpectGolden("tests/hosts" + name.substr(0, name.rfind('.')) + ".golden", PlanFor(host));
    EXPECT_THAT(PlanFor(host), Not(HasSubstr("\n--- ")));
  }
}

}  // namespace
}  // namespace greenlight
