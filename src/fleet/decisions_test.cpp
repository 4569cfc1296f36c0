#include "fleet/grants.h"
#include "fleet/policy_status.h"
#include "fleet/proof.h"
#include "tests/support/fixture.h"

namespace greenlight::fleet {
namespace {

using Action = ProofStep::Action;
using api::ProofResult;

Strings Granted(const std::vector<RestartRequest>& requests, int budget, bool canary_passed) {
  Strings nodes;
  for (const auto& [node, token] : PlanGrants(requests, budget, canary_passed)) nodes.push_back(node);
  return nodes;
}

TEST(PlanGrants, OneWorkerGoesFirstThenTheBudgetHolds) {
  const std::vector<RestartRequest> requests = {
      {.node = "cp1", .control_plane = true}, {.node = "cp2", .control_plane = true}, {.node = "w1"}, {.node = "w2"}};
  EXPECT_THAT(Granted(requests, 10, false), ElementsAre("w1"));
  EXPECT_THAT(Granted(requests, 2, true), ElementsAre("w1", "w2"));
  EXPECT_THAT(Granted(requests, 10, true), ElementsAre("cp1", "w1", "w2"));
}

TEST(PlanGrants, ANodeThatWentSilentKeepsItsPlaceButGetsNoNewOne) {
  EXPECT_THAT(Granted({{.node = "a"}, {.node = "b", .granted = true, .reachable = false}}, 1, true), ElementsAre("b"));
  EXPECT_THAT(Granted({{.node = "a", .reachable = false}, {.node = "b"}}, 1, true), ElementsAre("b"));
}

TEST(PlanProof, GoesFromNoPodToAResultToNoPod) {
  const WallTime now = Must(ParseTime("2026-01-01T00:00:00Z"));
  const api::Proof passed{"k", ProofResult::kPassed};
  const api::Proof failed = FailedProof("k", "why", now);
  const auto pod = [&](const char* phase) { return PodView{.purpose = "k", .phase = phase, .created = now}; };
  PodView crowded = pod("Pending");
  crowded.unschedulable = true;
  const struct {
    const char* when;
    api::Proof recorded;
    const char* key;
    std::optional<PodView> pod;
    Duration age;
    Action action;
    ProofResult result;
  } cases[] = {
      {"not advertised yet", {}, "", {}, 0s, Action::kNothing, ProofResult::kNone},
      {"new set-up", {}, "k", {}, 0s, Action::kCreatePod, ProofResult::kNone},
      {"starting", {}, "k", pod("Pending"), 1min, Action::kNothing, ProofResult::kNone},
      {"stuck", {}, "k", pod("Pending"), 6min, Action::kNothing, ProofResult::kFailed},
      {"scheduler behind", {}, "k", crowded, 1s, Action::kNothing, ProofResult::kNone},
      {"no GPU free", {}, "k", crowded, 5s, Action::kNothing, ProofResult::kSkipped},
      {"succeeded", {}, "k", pod("Succeeded"), 0s, Action::kNothing, ProofResult::kPassed},
      {"recorded", passed, "k", pod("Succeeded"), 0s, Action::kDeletePod, ProofResult::kPassed},
      {"settled", passed, "k", {}, 60min, Action::kNothing, ProofResult::kPassed},
      {"pod of an earlier boot", {}, "new", pod("Succeeded"), 0s, Action::kDeletePod, ProofResult::kNone},
      {"failed", {}, "k", pod("Failed"), 0s, Action::kNothing, ProofResult::kFailed},
      {"failed just now", failed, "k", {}, 1s, Action::kNothing, ProofResult::kFailed},
      {"failed a while ago", failed, "k", {}, 1min, Action::kCreatePod, ProofResult::kFailed},
  };
  for (const auto& c : cases) {
    const ProofStep step = PlanProof(c.recorded, c.key, c.pod ? &*c.pod : nullptr, now + c.age);
    EXPECT_EQ(step.action, c.action) << c.when;
    EXPECT_EQ(step.proof.result, c.result) << c.when;
  }
}

TEST(FindBlocker, DoesNotBelieveAStatusThatNobodyKeepsUp) {
  const NodeView node{.boot_id = "now", .ready = true, .allocatable = {"nvidia.com/gpu"}};
  const api::Settings settings;
  api::GpuNode resource{.status = {.boot_id = "now", .conditions = {{"Ready", "True"}}}};
  const auto reason_with = [&](const std::string& container_status) {
    const PodView agent =
        ReadPod(Yaml("{metadata: {labels: {greenlight.gpu/role: agent}}, status: {containerStatuses: [{name: agent, " +
                     container_status + "}]}}"));
    return FindBlocker({node, &resource, &agent, settings}).value_or(Finding()).reason;
  };
  EXPECT_EQ(reason_with("state: {running: {}}"), "");
  EXPECT_EQ(reason_with("state: {waiting: {reason: ImagePullBackOff}}"), "ImagePullFailed");
  EXPECT_EQ(reason_with("state: {waiting: {reason: CrashLoopBackOff}}"), "AgentNotRunning");
  EXPECT_EQ(reason_with("state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {reason: OOMKilled}}"),
            "ComponentOutOfMemory");
  resource.status.boot_id = "before";
  EXPECT_EQ(reason_with("state: {running: {}}"), "AgentStarting");
}

TEST(FleetStatus, StaysSmallWhenThousandsFailAndPutsFaultsFirst) {
  NodeVerdicts verdicts;
  for (int i = 0; i < 5000; ++i)
    verdicts[Format("n{:04}", i)] = {true, true, Finding{"Waits", Severity::kInfo, "", "later"}};
  verdicts["z"] = {true, true, Finding{.reason = "Broken", .cause = "it broke", .fix = "mend it"}};
  EXPECT_EQ(FleetStatus(verdicts).conditions.at(1).message,
            "Broken on z: it broke. Fix: mend it\nWaits on n0000, n0001, n0002, n0003, n0004 and 4995 more: later");
}

TEST(FleetStatus, WaitsForDiscoveryOnlyUntilAGpuNodeIsKnown) {
  NodeVerdicts verdicts = {{"new", {.blocker = Finding{"DiscoveryPending", Severity::kInfo}}}};
  EXPECT_EQ(FleetStatus(verdicts).state, "notReady");
  verdicts["gpu"] = {.has_gpu = true};
  EXPECT_EQ(FleetStatus(verdicts).state, "ready");
}

TEST(Singleton, IsTheOldestThenTheLowestName) {
  const auto policy = [](const char* name, const char* time) {
    return Yaml(Format("metadata: {{name: {}, creationTimestamp: {}}}", name, time));
  };
  EXPECT_TRUE(Outranks(policy("b", "t1"), policy("a", "t2")));
  EXPECT_FALSE(Outranks(policy("b", "t1"), policy("a", "t1")));
}

}  // namespace
}  // namespace greenlight::fleet
