#include "cmd/greenlight-gpu/nvml.h"

#include <nvml.h>

#include <array>

#include "base/text.h"
#include "cmd/greenlight-gpu/library.h"

#define NVML(...) CALL_IN(nvml, NVML_ERROR_FUNCTION_NOT_FOUND, __VA_ARGS__)

namespace greenlight {
namespace {

std::string Describe(const Library& nvml, nvmlReturn_t status) {
  const char* unknown = "unknown error";
  return Format("{} (NVML error {})", CALL_IN(nvml, unknown, nvmlErrorString, status), static_cast<int>(status));
}

void ReadFabric(const Library& nvml, nvmlDevice_t handle, gpu::Device& device) {
  nvmlGpuFabricInfo_t fabric{};
  if (NVML(nvmlDeviceGetGpuFabricInfo, handle, &fabric) != NVML_SUCCESS) return;
  device.fabric_pending = fabric.state == NVML_GPU_FABRIC_STATE_IN_PROGRESS;
  if (fabric.state != NVML_GPU_FABRIC_STATE_COMPLETED || fabric.status != NVML_SUCCESS) return;
  device.fabric_up = true;
  std::string cluster;
  for (size_t i = 0; i < sizeof fabric.clusterUuid; ++i) {
    cluster += Format("{}{:02x}", i == 4 || i == 6 || i == 8 || i == 10 ? "-" : "", fabric.clusterUuid[i]);
  }
  if (!Trim(cluster, "0-").empty()) device.clique = Format("{}.{}", cluster, fabric.cliqueId);
}

void ReadProperties(const Library& nvml, nvmlDevice_t handle, gpu::Device& device) {
  if (std::array<char, NVML_DEVICE_NAME_V2_BUFFER_SIZE> name{};
      NVML(nvmlDeviceGetName, handle, name.data(), name.size()) == NVML_SUCCESS) {
    device.name = Printable(name.data());
  }
  if (nvmlPciInfo_t pci{}; NVML(nvmlDeviceGetPciInfo, handle, &pci) == NVML_SUCCESS) {
    device.pci_address = Format("{:04x}:{:02x}:{:02x}.0", pci.domain, pci.bus, pci.device);
  }
  if (unsigned minor = 0; NVML(nvmlDeviceGetMinorNumber, handle, &minor) == NVML_SUCCESS) device.minor = minor;
  if (nvmlMemory_t memory{}; NVML(nvmlDeviceGetMemoryInfo, handle, &memory) == NVML_SUCCESS) {
    device.memory_mib = memory.total >> 20U;
  }
  if (int major = 0, minor = 0; NVML(nvmlDeviceGetCudaComputeCapability, handle, &major, &minor) == NVML_SUCCESS) {
    device.compute_major = major;
    device.compute_minor = minor;
  }
  if (unsigned current = 0, pending = 0; NVML(nvmlDeviceGetMigMode, handle, &current, &pending) == NVML_SUCCESS) {
    device.mig_capable = true;
    device.mig_enabled = current == NVML_DEVICE_MIG_ENABLE;
  }
}

void ReadMigDevices(const Library& nvml, nvmlDevice_t parent, gpu::Device& device) {
  unsigned places = 0;
  if (!device.mig_enabled || NVML(nvmlDeviceGetMaxMigDeviceCount, parent, &places) != NVML_SUCCESS) return;
  for (unsigned index = 0; index < places; ++index) {
    nvmlDevice_t handle = nullptr;
    std::array<char, NVML_DEVICE_UUID_V2_BUFFER_SIZE> uuid{};
    unsigned gpu_instance = 0;
    unsigned compute_instance = 0;
    if (NVML(nvmlDeviceGetMigDeviceHandleByIndex, parent, index, &handle) == NVML_SUCCESS &&
        NVML(nvmlDeviceGetUUID, handle, uuid.data(), uuid.size()) == NVML_SUCCESS &&
        NVML(nvmlDeviceGetGpuInstanceId, handle, &gpu_instance) == NVML_SUCCESS &&
        NVML(nvmlDeviceGetComputeInstanceId, handle, &compute_instance) == NVML_SUCCESS) {
      device.mig_devices.push_back(
          {static_cast<int>(index), uuid.data(), static_cast<int>(gpu_instance), static_cast<int>(compute_instance)});
    }
  }
}

gpu::Device ReadDevice(const Library& nvml, unsigned index) {
  gpu::Device device{.index = static_cast<int>(index)};
  nvmlDevice_t handle = nullptr;
  std::array<char, NVML_DEVICE_UUID_V2_BUFFER_SIZE> uuid{};
  nvmlReturn_t status = NVML(nvmlDeviceGetHandleByIndex, index, &handle);
  if (status == NVML_SUCCESS) status = NVML(nvmlDeviceGetUUID, handle, uuid.data(), uuid.size());
  if (status != NVML_SUCCESS) {
    device.error = Describe(nvml, status);
    return device;
  }
  device.uuid = uuid.data();
  ReadProperties(nvml, handle, device);
  ReadFabric(nvml, handle, device);
  ReadMigDevices(nvml, handle, device);
  return device;
}

}  // namespace

gpu::Inventory ReadInventoryFromNvml() {
  const Result<Library> loaded = Library::Load("libnvidia-ml.so.1");
  if (!loaded) return {.error = loaded.error().message};
  const Library& nvml = *loaded;
  unsigned count = 0;
  nvmlReturn_t status = NVML(nvmlInit);
  if (status == NVML_SUCCESS) status = NVML(nvmlDeviceGetCount, &count);
  if (status != NVML_SUCCESS) return {.error = Describe(nvml, status)};

  gpu::Inventory inventory;
  if (std::array<char, NVML_SYSTEM_DRIVER_VERSION_BUFFER_SIZE> version{};
      NVML(nvmlSystemGetDriverVersion, version.data(), version.size()) == NVML_SUCCESS) {
    inventory.driver_version = version.data();
  }
  if (int version = 0; NVML(nvmlSystemGetCudaDriverVersion, &version) == NVML_SUCCESS) inventory.cuda_version = version;
  for (unsigned index = 0; index < count; ++index) inventory.devices.push_back(ReadDevice(nvml, index));
  NVML(nvmlShutdown);
  return inventory;
}

}  // namespace greenlight
