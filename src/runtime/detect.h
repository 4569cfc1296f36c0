#pragma once

#include "api/gpu_node.h"
#include "runtime/containerd_config.h"

namespace greenlight::runtime {

// The configuration that the running process has loaded, which the files need not match.
struct Live {
  std::string version;
  StringMap handlers;  // Each one's binary, "" for the runtime's default.
  std::string default_handler;
  bool has_cdi = false;
  bool cdi_enabled = false;
  Strings cdi_folders;
};

struct Observation {
  std::string name;  // Empty if there is no sign of a runtime.
  std::string socket;
  pid_t pid = 0;
  std::string config_path;  // containerd's alone, like `files`.
  Result<std::vector<ConfigFile>> files;
  // kNotFound: no socket. kUnsupported: it answers, but not CRI v1.
  Result<Live> live = Fail(ErrorKind::kNotFound, "there is no CRI socket at any known path");
};

// Asks the running runtime. Where none answers, it goes by the process list and the files.
Observation Observe(const host::Host& host, const api::RuntimeSettings& settings);
Result<Live> AskLive(const host::Host& host, const std::string& socket);

}  // namespace greenlight::runtime
