// The one unprivileged Deployment that runs the cluster.
#include <malloc.h>
#include <unistd.h>

#include "base/flags.h"
#include "base/log.h"
#include "base/process.h"
#include "fleet/manifests.h"
#include "fleet/operator.h"
#include "host/identity.h"
#include "kube/leader.h"
#include "web/server.h"

namespace greenlight {
namespace {

// NVIDIA's operator takes the same lease, so the two never act at once in one namespace.
constexpr char kLease[] = "53822513.nvidia.com";

// With no port, there is no server.
Result<std::unique_ptr<web::Server>> Listen(const Flags& flags, const std::string& flag, web::Server::Handler handler) {
  const std::int64_t port = ParseInt(flags.Get(flag, "0")).value_or(-1);
  if (port < 0 || port > 65535) return Fail(ErrorKind::kInvalid, "--{}: '{}' is no port", flag, flags.Get(flag));
  return port == 0 ? nullptr : web::Server::Start(static_cast<int>(port), std::move(handler));
}

web::Page Health(kube::Client& client, std::string_view path) {
  if (path != "/healthz" && path != "/readyz") return web::Page::NotFound();
  const Result<Json> reached = path == "/readyz" ? client.Send({.path = "/version", .deadline = 2s}) : Json();
  return reached ? web::Page::Of("ok\n") : web::Page::Of(reached.error().message + "\n", 503);
}

Result<> Main(const Strings& arguments) {
  mallopt(M_ARENA_MAX, 2);  // NOLINT(concurrency-mt-unsafe): no thread yet. An arena for each would triple our memory.
  const Flags flags = TRY(ParseFlags(arguments, {"namespace", "health-port", "metrics-port", "kubeconfig"}));
  const std::stop_token stop = StopOnSignals().get_token();
  const kube::Config config = TRY(kube::LoadConfig({.kubeconfig = flags.Get("kubeconfig")}));
  kube::Client client(config, fleet::kManager, stop);
  if (flags.words == Strings{"apply-crds"}) return fleet::ApplyCrds(client);
  std::string name_space = flags.Get("namespace", GetEnv("OPERATOR_NAMESPACE"));
  if (name_space.empty()) name_space = config.default_namespace;
  if (name_space.empty() || !flags.words.empty()) {
    return Fail(ErrorKind::kInvalid,
                "usage: greenlight-operator apply-crds | --namespace NAME [--health-port PORT] [--metrics-port PORT] "
                "[--kubeconfig FILE]");
  }

  fleet::Meters meters;
  const auto health = TRY(Listen(flags, "health-port", [&](std::string_view path) { return Health(client, path); }));
  const auto metrics = TRY(Listen(flags, "metrics-port", [&](std::string_view path) {
    return path == "/metrics" ? web::Page::Of(meters.Text()) : web::Page::NotFound();
  }));

  if (!fleet::AwaitFreeCluster(client, name_space, stop)) return {};
  const std::string identity = Format("{}_{}", host::ReadIdentity(host::Host("/")).name,
                                      Fingerprint(Format("{} {}", getpid(), FormatMicroTime(WallClock::now()))));
  return kube::RunAsLeader(
      client, {name_space, kLease, identity},
      [&](const std::stop_token& leading) {
        fleet::Operate(config, name_space, meters, leading);
        meters.Clear();
      },
      stop);
}

}  // namespace
}  // namespace greenlight

int main(int argc, char** argv) { return greenlight::ExitStatus(greenlight::Main({argv + 1, argv + argc})); }
