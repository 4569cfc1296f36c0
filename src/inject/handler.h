#pragma once

#include "cdi/spec.h"

// The OCI runtime handler: it takes runc's command line, adds GPUs to a container that asks for some, and becomes runc.
namespace greenlight::inject {

// The agent writes it beside the handler's binary.
inline constexpr char kHandlerSettingsFile[] = "greenlight.json";

struct HandlerSettings {
  std::string low_level_runtime = "runc";
  std::string cdi_folder = cdi::kDefaultFolder;
  bool accept_unprivileged_env = true;

  static void Fields(auto& self, auto field) {
    field("lowLevelRuntime", self.low_level_runtime);
    field("cdiFolder", self.cdi_folder);
    field("acceptUnprivilegedEnv", self.accept_unprivileged_env);
  }
};

// What matters to us of runc's command line.
struct Invocation {
  bool creates = false;
  std::string bundle = ".";
  std::string log;  // Where the caller looks for the reason of a failure.
};

Invocation ParseInvocation(const Strings& arguments);

// Edits the bundle's config.json if the container asks for GPUs, and otherwise touches nothing.
Result<> PrepareBundle(const std::string& bundle, const HandlerSettings& settings);

// Returns only on failure. `arguments` lack the program's name.
Error RunHandler(const Strings& arguments);

}  // namespace greenlight::inject
