#include "fleet/operator.h"

#include "base/log.h"
#include "fleet/node_controller.h"
#include "fleet/policy_controller.h"
#include "fleet/rivals.h"

namespace greenlight {
namespace embedded {
const char* ClusterPolicyCrd();
const char* GpuNodeCrd();
const char* NvidiaDriverCrd();
}  // namespace embedded

namespace fleet {
namespace {

// They mostly wait for the API server.
constexpr int kNodeWorkers = 16;
// A look at the policy passes over all nodes. A rest that grows with them keeps its share of the processor the same.
constexpr std::chrono::microseconds kRestPerNode(300);

// False if stopped first.
bool Insist(std::string_view doing, const std::function<Result<>()>& step, const std::stop_token& stop) {
  Backoff backoff(500ms, 15s);
  for (Result<> done = step(); !done; done = step()) {
    LogWarning("{}", done.error().While(doing).message);
    if (!Sleep(backoff.Next(), stop)) return false;
  }
  return true;
}

}  // namespace

Result<> ApplyCrds(kube::Client& client) {
  TRY(client.ApplyText(kube::Crds(), "clusterpolicies.nvidia.com", embedded::ClusterPolicyCrd()));
  TRY(client.ApplyText(kube::Crds(), "gpunodes.greenlight.gpu", embedded::GpuNodeCrd()));
  TRY(client.ApplyText(kube::Crds(), "nvidiadrivers.nvidia.com", embedded::NvidiaDriverCrd()));
  return {};
}

bool AwaitFreeCluster(kube::Client& client, const std::string& name_space, const std::stop_token& stop) {
  kube::EventRecorder events(client, kManager);
  const auto is_free = [&]() -> Result<> {
    const std::optional<Finding> rival = TRY(FindRival(client, name_space));
    if (!rival) return {};
    events.Record({kube::Deployments().In(name_space), "gpu-operator"}, kube::EventType::kWarning, rival->reason,
                  Summarize(*rival));
    return Fail(ErrorKind::kConflict, "{}: {}", rival->reason, Summarize(*rival));
  };
  return Insist("waiting to take over", is_free, stop);
}

void Operate(const kube::Config& config, const std::string& name_space, Meters& meters, const std::stop_token& stop) {
  kube::Client client(config, kManager, stop);  // Its own, so that losing the lease ends every request at once.
  Cluster cluster(client, name_space);
  Scouts scouts(cluster);
  if (!Insist(
          "applying the CRDs", [&] { return ApplyCrds(client); }, stop) ||
      !cluster.Start(stop) || !Insist("reading which nodes have no GPUs", [&] { return scouts.Load(); }, stop)) {
    return;
  }
  LogInfo("watching {}", Count(cluster.nodes.Size(), "node"));

  NodeController nodes(cluster, scouts);
  PolicyController policy(cluster, scouts, meters);
  std::vector<std::jthread> workers;
  workers.reserve(kNodeWorkers);
  for (int i = 0; i < kNodeWorkers; ++i) {
    workers.emplace_back(
        [&] { cluster.node_queue.Work([&](const std::string& name) { return nodes.Reconcile(name); }, stop); });
  }
  cluster.QueuePolicy();
  const auto look_and_rest = [&](const std::string& /*key*/) {
    Result<> done = policy.Reconcile();
    Sleep(std::chrono::floor<Duration>(kRestPerNode * cluster.nodes.Size()), stop);
    return done;
  };
  cluster.policy_queue.Work(look_and_rest, stop);
}

}  // namespace fleet
}  // namespace greenlight
