// The simulated libnvidia-ml.so.1: the functions that every supported driver has.

#include "sim/nvml_session.h"

namespace greenlight::sim {
namespace {

struct NvmlSession {
  int users = 0;
  std::vector<Gpu> gpus;  // A device's handle is its address in here.
};

NvmlSession& TheNvmlSession() {
  static NvmlSession session;
  return session;
}

nvmlReturn_t CopyText(std::string_view text, char* out, unsigned size) {
  if (out == nullptr) return NVML_ERROR_INVALID_ARGUMENT;
  if (size <= text.size()) return NVML_ERROR_INSUFFICIENT_SIZE;
  out[text.copy(out, text.size())] = '\0';
  return NVML_SUCCESS;
}

}  // namespace

nvmlReturn_t Query(nvmlDevice_t device, const void* out,
                   const std::function<nvmlReturn_t(const Machine&, const Gpu&)>& query) {
  if (TheNvmlSession().users == 0) return NVML_ERROR_UNINITIALIZED;
  for (Gpu& gpu : TheNvmlSession().gpus) {
    if (out == nullptr || reinterpret_cast<char*>(device) != reinterpret_cast<char*>(&gpu) + GpuInstanceOf(device))
      continue;
    const Machine machine = CurrentMachine();
    return machine.Has("lost", gpu) ? NVML_ERROR_GPU_IS_LOST : query(machine, gpu);
  }
  return NVML_ERROR_INVALID_ARGUMENT;
}

}  // namespace greenlight::sim

using namespace greenlight::sim;

nvmlReturn_t nvmlInit_v2() {
  const Machine machine = CurrentMachine();
  if (machine.module_version.empty() || !CanOpen("nvidiactl", kMajor, 255)) return NVML_ERROR_DRIVER_NOT_LOADED;
  if (machine.module_version != machine.files_version) return NVML_ERROR_LIB_RM_VERSION_MISMATCH;
  if (TheNvmlSession().users++ == 0) TheNvmlSession().gpus = ReachableGpus(machine);
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlShutdown() {
  if (TheNvmlSession().users == 0) return NVML_ERROR_UNINITIALIZED;
  --TheNvmlSession().users;
  return NVML_SUCCESS;
}

const char* nvmlErrorString(nvmlReturn_t result) {
  const std::map<nvmlReturn_t, const char*> texts = {
      {NVML_SUCCESS, "Success"},
      {NVML_ERROR_UNINITIALIZED, "Uninitialized"},
      {NVML_ERROR_INVALID_ARGUMENT, "Invalid Argument"},
      {NVML_ERROR_NOT_SUPPORTED, "Not Supported"},
      {NVML_ERROR_INSUFFICIENT_SIZE, "Insufficient Size"},
      {NVML_ERROR_DRIVER_NOT_LOADED, "Driver Not Loaded"},
      {NVML_ERROR_GPU_IS_LOST, "GPU is lost"},
      {NVML_ERROR_LIB_RM_VERSION_MISMATCH, "Driver/library version mismatch"},
  };
  return texts.contains(result) ? texts.at(result) : "Unknown Error";
}

nvmlReturn_t nvmlSystemGetDriverVersion(char* version, unsigned length) {
  return TheNvmlSession().users == 0 ? NVML_ERROR_UNINITIALIZED
                                     : CopyText(CurrentMachine().module_version, version, length);
}

nvmlReturn_t nvmlSystemGetCudaDriverVersion(int* version) {
  if (version == nullptr) return NVML_ERROR_INVALID_ARGUMENT;
  const std::map<std::int64_t, int, std::greater<>> by_branch = {
      {580, 13000}, {570, 12080}, {550, 12040}, {535, 12020}, {0, 10020}};
  *version =
      by_branch.lower_bound(greenlight::ParseInt(CurrentMachine().files_version.substr(0, 3)).value_or(0))->second;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetCount_v2(unsigned* count) {
  if (TheNvmlSession().users == 0) return NVML_ERROR_UNINITIALIZED;
  if (count == nullptr) return NVML_ERROR_INVALID_ARGUMENT;
  *count = TheNvmlSession().gpus.size();
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t* device) {
  std::vector<Gpu>& gpus = TheNvmlSession().gpus;
  nvmlDevice_t handle = index < gpus.size() ? reinterpret_cast<nvmlDevice_t>(&gpus[index]) : nullptr;
  return Query(handle, static_cast<void*>(device), [&](const Machine& /*machine*/, const Gpu& /*gpu*/) {
    *device = handle;
    return NVML_SUCCESS;
  });
}

nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t device, char* uuid, unsigned length) {
  return Query(device, uuid, [&](const Machine& /*machine*/, const Gpu& gpu) {
    const unsigned instance = GpuInstanceOf(device);
    return CopyText(instance == 0 ? gpu.uuid : greenlight::Format("MIG-{}{}", instance, gpu.uuid.substr(5)), uuid,
                    length);
  });
}

nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t device, char* name, unsigned length) {
  return Query(device, name, [&](const Machine& machine, const Gpu& /*gpu*/) {
    return CopyText(machine.profile().model, name, length);
  });
}

nvmlReturn_t nvmlDeviceGetMinorNumber(nvmlDevice_t device, unsigned* minor) {
  return Query(device, minor, [&](const Machine& /*machine*/, const Gpu& gpu) {
    *minor = gpu.minor;
    return NVML_SUCCESS;
  });
}

nvmlReturn_t nvmlDeviceGetPciInfo_v3(nvmlDevice_t device, nvmlPciInfo_t* pci) {
  return Query(device, pci, [&](const Machine& machine, const Gpu& gpu) {
    *pci = {.bus = gpu.bus, .pciDeviceId = machine.profile().device_id << 16U | 0x10DEU};
    return CopyText(greenlight::Format("00000000:{:02X}:00.0", gpu.bus), pci->busId, sizeof pci->busId);
  });
}

nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t device, nvmlMemory_t* memory) {
  return Query(device, memory, [&](const Machine& machine, const Gpu& /*gpu*/) {
    *memory = {.total = machine.profile().memory_mib << 20U, .free = machine.profile().memory_mib << 20U};
    return NVML_SUCCESS;
  });
}

nvmlReturn_t nvmlDeviceGetCudaComputeCapability(nvmlDevice_t device, int* major, int* minor) {
  return Query(device, minor == nullptr ? nullptr : major, [&](const Machine& machine, const Gpu& /*gpu*/) {
    *major = machine.profile().compute_major;
    *minor = machine.profile().compute_minor;
    return NVML_SUCCESS;
  });
}
