// The only program that loads NVML and CUDA.
#include <sched.h>
#include <sys/mount.h>

#include "base/flags.h"
#include "base/json_fields.h"
#include "base/log.h"
#include "cmd/greenlight-gpu/inventory.h"
#include "cmd/greenlight-gpu/mig.h"
#include "cmd/greenlight-gpu/mps_control.h"
#include "cmd/greenlight-gpu/vector_add.h"
#include "cmd/greenlight-gpu/watch.h"

namespace greenlight {
namespace {

constexpr char kUsage[] = R"(usage: greenlight-gpu [--dev FOLDER] [--run FOLDER] COMMAND
  vector-add
  inventory [--only ADDRESS,...]
  watch --only ADDRESS,... [--fields NAME,... --interval MILLISECONDS]
  partition ADDRESS LAYOUT
  mig-on ADDRESS, mig-off ADDRESS, exclusive ADDRESS, shared ADDRESS
  mps HOST_ROOT DRIVER_ROOT FOLDER PROGRAM COMMANDS)";

// NVIDIA's libraries open /dev/nvidia* and /run/nvidia-*/socket by those names, and a container's /dev is a snapshot
// from its start. So this process, and no other, sees the live folders there.
Result<> MountLiveFolders(const std::string& dev, const std::string& run) {
  if (dev.empty() && run.empty()) return {};
  if (unshare(CLONE_NEWNS) != 0 && unshare(CLONE_NEWUSER | CLONE_NEWNS) != 0) {
    return FailErrno("create", "a mount namespace for another host's /dev (it takes root)");
  }
  if (mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr) != 0) return FailErrno("detach", "the mount namespace");
  for (const auto& [source, target] : {std::pair(dev, "/dev"), std::pair(run, "/run")}) {
    if (!source.empty() && mount(source.c_str(), target, nullptr, MS_BIND | MS_REC, nullptr) != 0) {
      return FailErrno("mount", source);
    }
  }
  return {};
}

Result<> PrintInventory(const Strings& addresses) {
  const gpu::Inventory inventory = ReadInventoryFromNvml(addresses);
  Print(Pretty(ToJson(inventory)));
  if (!inventory.error.empty()) return Fail(ErrorKind::kOther, "{}", inventory.error);
  return {};
}

Result<> SetComputeMode(const std::string& address, nvmlComputeMode_t mode) {
  const Library nvml = TRY(StartNvml());
  nvmlDevice_t gpu = TRY(OpenGpu(nvml, address));
  MUST_NVML(nvmlDeviceSetComputeMode, gpu, mode);
  return {};
}

Result<> SetMigMode(const std::string& address, unsigned mode) {
  const Library nvml = TRY(StartNvml());
  nvmlDevice_t gpu = TRY(OpenGpu(nvml, address));
  nvmlReturn_t activation = NVML_SUCCESS;
  MUST_NVML(nvmlDeviceSetMigMode, gpu, mode, &activation);
  return {};
}

Result<> Main(const Strings& arguments) {
  if (arguments.size() == 6 && arguments[0] == "mps")
    return BecomeMpsControl({arguments[1], arguments[2], arguments[3], arguments[4], arguments[5]});
  const Flags flags = TRY(ParseFlags(arguments, {"dev", "run", "only", "fields", "interval"}));
  const Strings& words = flags.words;
  const auto is = [&](std::string_view command, size_t operands) {
    return words.size() == operands + 1 && words[0] == command;
  };
  const Strings addresses = Split(flags.Get("only"), ",");
  TRY(MountLiveFolders(flags.Get("dev"), flags.Get("run")));
  if (is("vector-add", 0)) return AddVectorsOnEveryGpu();
  if (is("inventory", 0)) return PrintInventory(addresses);
  if (is("mig-on", 1)) return SetMigMode(words[1], NVML_DEVICE_MIG_ENABLE);
  if (is("mig-off", 1)) return SetMigMode(words[1], NVML_DEVICE_MIG_DISABLE);
  if (is("exclusive", 1)) return SetComputeMode(words[1], NVML_COMPUTEMODE_EXCLUSIVE_PROCESS);
  if (is("shared", 1)) return SetComputeMode(words[1], NVML_COMPUTEMODE_DEFAULT);
  if (is("watch", 0)) {
    const Duration interval(ParseInt(flags.Get("interval")).value_or(30'000));
    return WatchGpus(addresses, Split(flags.Get("fields"), ","), std::max<Duration>(interval, 200ms));
  }
  if (!is("partition", 2)) return Fail(ErrorKind::kInvalid, "{}", kUsage);
  Print(Pretty(ToJson(Partition(words[1], FromJson<gpu::MigLayout>(TRY(ParseJson(words[2])))))));
  return {};
}

}  // namespace
}  // namespace greenlight

int main(int argc, char** argv) { return greenlight::ExitStatus(greenlight::Main({argv + 1, argv + argc})); }
