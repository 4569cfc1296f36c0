#pragma once

#include <optional>

#include "host/host.h"

namespace greenlight::runtime {

struct ConfigFile {
  std::string path;
  std::optional<std::string> content;  // Nothing if the file does not exist.
};

// The root file, then its imports in the order in which containerd loads them.
Result<std::vector<ConfigFile>> ReadConfigFiles(const host::Host& host, const std::string& root);

struct Handler {
  std::string name;
  std::string binary;
};

struct Wanted {
  std::vector<Handler> handlers;
  std::string default_handler;  // Empty to leave it.
  bool enable_cdi = false;
  bool merges_imports = false;  // containerd 2 merges key by key. In 1.x a later file replaces a plugin's whole table.
};

struct Edit {
  ConfigFile before;
  std::string content;
};

// The smallest change that gives containerd what is wanted. A new handler is a copy of the default one with another
// binary, which keeps SystemdCgroup and the like. A handler that exists is somebody's choice, and stays.
Result<Edit> PlanEdit(const std::vector<ConfigFile>& files, const Wanted& wanted);

// A handler's options.BinaryName in any of its spellings, or "".
std::string BinaryOf(const Json& handler);

}  // namespace greenlight::runtime
