#pragma once

#include <cstdint>

#include "base/result.h"
#include "base/text.h"

namespace greenlight::sim {

// From the range kept for local use. No real driver answers there, and a product that assumed 195 would be caught.
inline constexpr unsigned kMajor = 120;
inline constexpr unsigned kUvmMajor = 121;
inline constexpr unsigned kCapabilityMajor = 122;
// A GPU in MIG mode is split in halves: the GPU instances 1 and 2, each with the compute instance 0.
inline constexpr unsigned kMigDevices = 2;

// A PCI function that is no GPU.
struct Function {
  std::string address;
  unsigned device_id;
  unsigned pci_class;
};

struct Profile {
  std::string name;
  std::string model;
  unsigned gpu_count = 0;
  unsigned device_id = 0;
  unsigned pci_class = 0x030200;
  std::uint64_t memory_mib = 0;
  int compute_major = 0;
  int compute_minor = 0;
  bool has_mig = false;
  bool has_fabric = false;
  bool multi_node = false;
  bool needs_open = false;
  std::vector<Function> others;
};

const std::vector<Profile>& Profiles();

struct Gpu {
  unsigned index;
  unsigned minor;  // In reverse order of index, as on many real machines.
  unsigned bus;
  std::string address;
  std::string uuid;
};

// The whole state of one simulated machine.
struct Machine {
  std::string profile_name;
  std::string serial;  // Makes its UUIDs its own.
  std::string layout;
  std::string files_version;   // Empty if no driver is installed.
  std::string module_version;  // Empty if none is loaded.
  bool uvm_loaded = false;
  Strings faults;  // "fabric-down", or for one GPU "lost:3".

  [[nodiscard]] const Profile& profile() const;
  [[nodiscard]] std::vector<Gpu> Gpus() const;
  [[nodiscard]] bool Has(std::string_view fault) const { return Contains(faults, fault); }
  [[nodiscard]] bool Has(std::string_view fault, const Gpu& gpu) const {
    return Has(Format("{}:{}", fault, gpu.index));
  }
};

std::string Write(const Machine& machine);
Machine Parse(std::string_view text);

}  // namespace greenlight::sim
