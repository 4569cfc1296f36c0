#include "cmd/greenlight/commands.h"

#include <unistd.h>

#include "api/names.h"
#include "base/file.h"
#include "base/json_fields.h"
#include "base/log.h"
#include "base/process.h"
#include "cmd/greenlight/node_pod.h"
#include "kube/client.h"
#include "report/fleet_report.h"
#include "report/host_report.h"

namespace greenlight {
namespace {

report::Style TerminalStyle() {
  return {.colour = isatty(STDOUT_FILENO) == 1 && GetEnv("NO_COLOR").empty() && GetEnv("TERM") != "dumb"};
}

}  // namespace

Result<bool> RunStatus(const Options& options) {
  kube::Client client(TRY(kube::LoadConfig({options.kubeconfig, options.context})), "greenlight");
  const Result<JsonArray> resources = client.ListAll(api::GpuNodes());
  if (FailedWith(resources, ErrorKind::kNotFound)) {
    return Fail(ErrorKind::kNotFound, "Greenlight is not installed in this cluster: it has no GPUNode resource");
  }
  const JsonArray gpu_nodes = TRY(resources);
  const JsonArray policies = TRY(client.ListAll(api::ClusterPolicies()));
  const JsonArray nodes = TRY(client.ListAll(kube::Nodes(), {.labels = Format("{}=true", api::kGpuPresentLabel)}));
  const report::FleetReport fleet = report::BuildFleetReport(policies, gpu_nodes, nodes);
  Print(options.output == "json" ? Pretty(ToJson(fleet)) : report::Render(fleet, TerminalStyle()));
  return fleet.IsWell();
}

Result<bool> RunSmi(const Options& options) {
  const std::stop_token stop = StopOnSignals().get_token();
  kube::Client client(TRY(kube::LoadConfig({options.kubeconfig, options.context})), "greenlight");
  Strings command = {"greenlight-agent", "smi"};
  command.insert(command.end(), options.arguments.begin(), options.arguments.end());
  const auto show = [](std::string_view output) { std::ignore = WriteAll(STDOUT_FILENO, output); };
  return TRY(RunOnNode(client, options.node, command, show, stop)) == 0;
}

Result<bool> RunInspect(const Options& options) {
  const Result<std::string> root = RealPath(options.host_root);
  if (!root) return Fail(root.error().While("--host-root"));
  const node::Inspection inspection = TRY(node::Inspect(host::Host(*root), options.validate));
  Print(options.output == "json" ? Pretty(report::AsJson(inspection)) : report::Render(inspection, TerminalStyle()));
  return !HasError(inspection.status.findings);
}

}  // namespace greenlight
