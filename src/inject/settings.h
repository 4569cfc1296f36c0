#pragma once

#include "cdi/spec.h"

namespace greenlight::inject {

// The agent writes it beside the handler's binary.
inline constexpr char kHandlerSettingsFile[] = "greenlight.json";

struct HandlerSettings {
  std::string low_level_runtime = "runc,crun";  // The first of these that exists.
  std::string cdi_folder = cdi::kDefaultFolder;
  bool accept_unprivileged_env = true;
  bool accept_volume_mounts = false;
  std::string dev_root = "/";  // The folder whose dev/ has the driver's device nodes.

  static void Fields(auto& self, auto field) {
    field("lowLevelRuntime", self.low_level_runtime);
    field("cdiFolder", self.cdi_folder);
    field("acceptUnprivilegedEnv", self.accept_unprivileged_env);
    field("acceptVolumeMounts", self.accept_volume_mounts);
    field("devRoot", self.dev_root);
  }
};

}  // namespace greenlight::inject
