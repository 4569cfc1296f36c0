// The simulated nvidia-smi. It prints what `nvidia-smi -L` does, through whatever NVML the loader finds.
#include <nvml.h>

#include <array>

#include "base/log.h"
#include "cmd/greenlight-gpu/library.h"

#define NVML(...) CALL_IN(nvml, NVML_ERROR_FUNCTION_NOT_FOUND, __VA_ARGS__)

namespace greenlight {
namespace {

Result<> ListGpus() {
  const Library nvml = TRY(Library::Load("libnvidia-ml.so.1"));
  if (const nvmlReturn_t status = NVML(nvmlInit); status != NVML_SUCCESS) {
    const char* unknown = "";
    return Fail(ErrorKind::kOther, "Failed to initialize NVML: {}", CALL_IN(nvml, unknown, nvmlErrorString, status));
  }
  unsigned count = 0;
  NVML(nvmlDeviceGetCount, &count);
  if (count == 0) return Fail(ErrorKind::kNotFound, "No devices were found");
  for (unsigned index = 0; index < count; ++index) {
    nvmlDevice_t device = nullptr;
    if (NVML(nvmlDeviceGetHandleByIndex, index, &device) != NVML_SUCCESS) {
      return Fail(ErrorKind::kOther, "Unable to determine the device handle for GPU {}", index);
    }
    std::array<char, 96> name{};
    std::array<char, 96> uuid{};
    NVML(nvmlDeviceGetName, device, name.data(), name.size());
    NVML(nvmlDeviceGetUUID, device, uuid.data(), uuid.size());
    Print(Format("GPU {}: {} (UUID: {})\n", index, name.data(), uuid.data()));
  }
  return {};
}

}  // namespace
}  // namespace greenlight

int main() { return greenlight::ExitStatus(greenlight::ListGpus()); }
