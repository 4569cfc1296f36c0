#pragma once

#include "host/host.h"

namespace greenlight::driver {

inline constexpr char kFabricManagerService[] = "nvidia-fabricmanager";

struct FabricManager {
  std::string path;      // On the host. Empty if it is not installed there.
  std::string version;   // Empty if it does not tell.
  bool running = false;  // Anywhere on the node, a pod included.
};

// Asks the program for its version only when it has changed.
class FabricManagerReader {
 public:
  FabricManager Read(const host::Host& host, bool has_switches);

 private:
  std::string stamp_;
  std::string version_;
};

}  // namespace greenlight::driver
