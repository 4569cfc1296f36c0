// The administrator's command. CLI11 is slow to compile, so it stays in this file.
#include <CLI/CLI.hpp>

#include "base/log.h"
#include "cmd/greenlight/commands.h"

namespace greenlight {
namespace {

constexpr int kAllWell = 0;
constexpr int kFoundFault = 1;
constexpr int kCouldNotLook = 2;

int Main(int argc, char** argv) {
  Options options;
  CLI::App app("Shows whether nodes can run GPU pods and, where not, the cause and the fix.", "greenlight");
  app.footer("Exit status: 0 if all is well, 1 if there is a fault, 2 if it could not look.");
  app.set_version_flag("--version", GREENLIGHT_VERSION);
  app.fallthrough();
  app.add_option("--kubeconfig", options.kubeconfig, "The kubeconfig file to use");
  app.add_option("--context", options.context, "The kubeconfig context to use");
  app.add_option("-n,--namespace", options.name_space, "Accepted as by kubectl; what is shown is cluster-wide");
  app.add_option("-o,--output", options.output, "text or json")->check(CLI::IsMember({"text", "json"}));

  const CLI::App* status = app.add_subcommand("status", "The fleet: a row for each GPU node, with what blocks it");
  CLI::App* inspect = app.add_subcommand("inspect", "One host, with no cluster: what is there, and what would change");
  inspect->add_option("--host-root", options.host_root, "Where the host's files are mounted or copied");
  inspect->add_flag("--validate", options.validate, "Also run a CUDA vector addition on each GPU that no pod holds");
  CLI::App* smi = app.add_subcommand("smi", "Runs nvidia-smi on a GPU node. Its own arguments follow --");
  smi->add_option("node", options.node, "The node's name")->required();
  // CLI11 would take what follows for ours.
  char** const rest = std::find(argv, argv + argc, std::string_view("--"));
  if (rest != argv + argc && std::find(argv, rest, std::string_view("smi")) != rest) {
    options.arguments.assign(rest + 1, argv + argc);
    argc = static_cast<int>(rest - argv);
  }
  try {
    app.require_subcommand(0, 1)->parse(argc, argv);
    if (app.get_subcommands().empty()) throw CLI::RequiredError("A command, such as status or inspect,");
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kAllWell : kCouldNotLook;
  }

  const std::map<const CLI::App*, Result<bool> (*)(const Options&)> commands = {
      {status, RunStatus}, {inspect, RunInspect}, {smi, RunSmi}};
  const Result<bool> well = commands.at(app.get_subcommands().front())(options);
  if (!well) {
    PrintError(well.error().message);
    return kCouldNotLook;
  }
  return *well ? kAllWell : kFoundFault;
}

}  // namespace
}  // namespace greenlight

int main(int argc, char** argv) try { return greenlight::Main(argc, argv); } catch (const std::exception& error) {
  greenlight::PrintError(error.what());
  return greenlight::kCouldNotLook;
}
