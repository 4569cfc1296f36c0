// The one unprivileged Deployment that runs the cluster.
#include <malloc.h>
#include <unistd.h>

#include "base/flags.h"
#include "base/log.h"
#include "base/process.h"
#include "cmd/greenlight-operator/health.h"
#include "fleet/manifests.h"
#include "fleet/operator.h"
#include "host/identity.h"
#include "kube/leader.h"

namespace greenlight {
namespace {

// NVIDIA's operator takes the same lease, so the two never act at once in one namespace.
constexpr char kLease[] = "53822513.nvidia.com";

Result<> Main(const Strings& arguments) {
  mallopt(M_ARENA_MAX, 2);  // NOLINT(concurrency-mt-unsafe): no thread yet. An arena for each would triple our memory.
  const Flags flags = TRY(ParseFlags(arguments, {"namespace", "health-port", "kubeconfig"}));
  const std::stop_token stop = StopOnSignals().get_token();
  const kube::Config config = TRY(kube::LoadConfig({.kubeconfig = flags.Get("kubeconfig")}));
  std::string name_space = flags.Get("namespace", GetEnv("OPERATOR_NAMESPACE"));
  if (name_space.empty()) name_space = config.default_namespace;
  const std::int64_t port = ParseInt(flags.Get("health-port", "0")).value_or(-1);
  if (name_space.empty() || !flags.words.empty() || port < 0 || port > 65535) {
    return Fail(ErrorKind::kInvalid,
                "usage: greenlight-operator --namespace NAME [--health-port PORT] [--kubeconfig FILE]");
  }

  kube::Client client(config, fleet::kManager, stop);
  HealthServer health;
  const auto reaches_api_server = [&]() -> Result<> {
    TRY(client.Send({.path = "/version", .deadline = 2s}));
    return {};
  };
  if (port != 0) TRY(health.Start(static_cast<int>(port), reaches_api_server));

  const std::string identity = Format("{}_{}", host::ReadIdentity(host::Host("/")).name,
                                      Fingerprint(Format("{} {}", getpid(), FormatMicroTime(WallClock::now()))));
  return kube::RunAsLeader(
      client, {name_space, kLease, identity},
      [&](const std::stop_token& leading) { fleet::Operate(config, name_space, leading); }, stop);
}

}  // namespace
}  // namespace greenlight

int main(int argc, char** argv) { return greenlight::ExitStatus(greenlight::Main({argv + 1, argv + argc})); }
