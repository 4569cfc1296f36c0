#pragma once

#include "base/file.h"
#include "base/process.h"
#include "gpu/inventory.h"

namespace greenlight::gpu {

// A driver's files, by the paths that this process sees.
struct DriverView {
  StringMap libraries;     // By the name that they are loaded by.
  std::string dev_folder;  // Empty if ours is the live one. Likewise the next.
  std::string run_folder;
};

// Runs greenlight-gpu, the only program that loads NVIDIA's libraries. Each call is a process of its own: it holds the
// driver only while it runs, and a call that hangs in the driver costs a deadline. Thread-safe.
class Helper {
 public:
  static Result<Helper> Create(std::string program, const DriverView& view, std::stop_token stop = {});

  // A failure is in Inventory::error.
  [[nodiscard]] Inventory ReadInventory() const;
  // Adds two vectors on that GPU and checks the sums.
  [[nodiscard]] Result<> CheckCuda(const std::string& uuid) const;

 private:
  Helper(TempFolder links, Command command) : links_(std::move(links)), command_(std::move(command)) {}

  // The driver's folders hold a foreign libc too, so the helper's library path is this folder of links alone.
  TempFolder links_;
  Command command_;
};

// Next to this program, or else in $PATH.
Result<std::string> FindSiblingProgram(const std::string& name);

}  // namespace greenlight::gpu
