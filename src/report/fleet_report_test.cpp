#include "report/fleet_report.h"

#include "tests/support/fixture.h"

namespace greenlight::report {
namespace {

TEST(FleetReport, ShowsEachCauseOnceAndTrustsTheNodeOverAStaleStatus) {
  const Json cluster = Yaml(R"(
    policies:
    - {metadata: {name: newer}, status: {state: ignored}}
    - {metadata: {name: ours}, status: {state: notReady, conditions: [{type: Error, message: "Gone on b, c: x\nLost on d: y"}]}}
    gpuNodes:
    - {metadata: {name: a}, status: {gpuCount: 2, model: "T4\e[2J", driver: {version: "570"}}}
    - {metadata: {name: b}, status: {gpuCount: 1, findings: [{reason: Stale}]}}
    nodes:
    - {metadata: {name: a}, status: {allocatable: {nvidia.com/gpu: "2"}, conditions: [{type: GPUReady, status: "True"}]}}
    - {metadata: {name: b}, status: &gone {conditions: [{type: GPUReady, status: "False", reason: Gone, message: "it went. Fix: fetch it"}]}}
    - {metadata: {name: c}, status: *gone})");
  const FleetReport report =
      BuildFleetReport(Items(At(cluster, "policies")), Items(At(cluster, "gpuNodes")), Items(At(cluster, "nodes")));
  EXPECT_FALSE(report.IsWell());
  EXPECT_EQ(Render(report, {}), R"(ClusterPolicy ours: notReady
  Lost on d: y

NODE   READY   GPUS   MODEL    DRIVER   REASON
a      yes     2/2    T4?[2J   570      -
b      no      0/1    -        -        Gone
c      no      0/0    -        -        Gone

b, c  Gone (error)
  cause:     it went
  fix:       fetch it
)");
}

}  // namespace
}  // namespace greenlight::report
