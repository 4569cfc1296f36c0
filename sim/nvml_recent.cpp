// The NVML functions that older drivers lack. The "old" build of the library leaves this file out.
#include "sim/nvml_session.h"

using namespace greenlight::sim;

nvmlReturn_t nvmlDeviceGetMigMode(nvmlDevice_t device, unsigned* current, unsigned* pending) {
  return Query(device, pending == nullptr ? nullptr : current, [&](const Machine& machine, const Gpu& gpu) {
    if (!machine.profile().has_mig) return NVML_ERROR_NOT_SUPPORTED;
    *current = *pending = machine.Has("mig", gpu) ? NVML_DEVICE_MIG_ENABLE : NVML_DEVICE_MIG_DISABLE;
    return NVML_SUCCESS;
  });
}

nvmlReturn_t nvmlDeviceGetMaxMigDeviceCount(nvmlDevice_t device, unsigned* count) {
  return Query(device, count, [&](const Machine& machine, const Gpu& /*gpu*/) {
    *count = machine.profile().has_mig ? 7 : 0;
    return NVML_SUCCESS;
  });
}

nvmlReturn_t nvmlDeviceGetMigDeviceHandleByIndex(nvmlDevice_t device, unsigned index, nvmlDevice_t* part) {
  return Query(device, static_cast<void*>(part), [&](const Machine& machine, const Gpu& gpu) {
    if (!machine.Has("mig", gpu) || index >= kMigDevices) return NVML_ERROR_NOT_FOUND;
    *part = reinterpret_cast<nvmlDevice_t>(reinterpret_cast<char*>(device) + index + 1);
    return NVML_SUCCESS;
  });
}

nvmlReturn_t nvmlDeviceGetGpuInstanceId(nvmlDevice_t device, unsigned* id) {
  return Query(device, id, [&](const Machine& /*machine*/, const Gpu& /*gpu*/) {
    *id = GpuInstanceOf(device);
    return *id == 0 ? NVML_ERROR_NOT_SUPPORTED : NVML_SUCCESS;
  });
}

nvmlReturn_t nvmlDeviceGetComputeInstanceId(nvmlDevice_t device, unsigned* id) {
  const nvmlReturn_t status = nvmlDeviceGetGpuInstanceId(device, id);
  if (status == NVML_SUCCESS) *id = 0;
  return status;
}

nvmlReturn_t nvmlDeviceGetGpuFabricInfo(nvmlDevice_t device, nvmlGpuFabricInfo_t* info) {
  return Query(device, info, [&](const Machine& machine, const Gpu& /*gpu*/) {
    if (!machine.profile().has_fabric) return NVML_ERROR_NOT_SUPPORTED;
    *info = {};
    info->state = machine.Has("fabric-down") ? NVML_GPU_FABRIC_STATE_IN_PROGRESS : NVML_GPU_FABRIC_STATE_COMPLETED;
    if (machine.profile().multi_node) {
      for (size_t i = 0; i < sizeof info->clusterUuid; ++i) info->clusterUuid[i] = 0xA0 + i;
      info->cliqueId = 7;
    }
    return NVML_SUCCESS;
  });
}
