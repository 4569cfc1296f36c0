#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// What greenlight-gpu prints. A value that the driver cannot give is left out.
namespace greenlight::gpu {

struct MigDevice {
  int index = 0;
  std::string uuid;
  int gpu_instance = 0;
  int compute_instance = 0;

  static void Fields(auto& self, auto field) {
    field("index", self.index);
    field("uuid", self.uuid);
    field("gpuInstance", self.gpu_instance);
    field("computeInstance", self.compute_instance);
  }
};

struct Device {
  int index = 0;  // NVML's, which is not the minor number.
  std::string uuid;
  std::string name;
  std::string pci_address;
  std::optional<int> minor;
  std::optional<std::int64_t> memory_mib;
  std::optional<int> compute_major;
  std::optional<int> compute_minor;
  bool mig_capable = false;
  bool mig_enabled = false;
  std::vector<MigDevice> mig_devices;
  bool fabric_pending = false;
  bool fabric_up = false;  // Before Hopper, NVML says neither.
  std::string clique;      // <cluster UUID>.<clique ID> on multi-node NVLink.
  std::string error;       // Why NVML cannot open it. The other fields are then empty.

  static void Fields(auto& self, auto field) {
    field("index", self.index);
    field("uuid", self.uuid);
    field("name", self.name);
    field("pciAddress", self.pci_address);
    field("minor", self.minor);
    field("memoryMiB", self.memory_mib);
    field("computeMajor", self.compute_major);
    field("computeMinor", self.compute_minor);
    field("migCapable", self.mig_capable);
    field("migEnabled", self.mig_enabled);
    field("migDevices", self.mig_devices);
    field("fabricPending", self.fabric_pending);
    field("fabricUp", self.fabric_up);
    field("clique", self.clique);
    field("error", self.error);
  }
};

struct Inventory {
  std::string driver_version;
  std::optional<int> cuda_version;  // 12080 for 12.8
  std::vector<Device> devices;
  std::string error;  // Why NVML did not start.

  static void Fields(auto& self, auto field) {
    field("driverVersion", self.driver_version);
    field("cudaVersion", self.cuda_version);
    field("devices", self.devices);
    field("error", self.error);
  }
};

}  // namespace greenlight::gpu
