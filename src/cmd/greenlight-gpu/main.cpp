// The only program that loads NVML and CUDA.
#include <sched.h>
#include <sys/mount.h>

#include "base/flags.h"
#include "base/json_fields.h"
#include "base/log.h"
#include "cmd/greenlight-gpu/nvml.h"
#include "cmd/greenlight-gpu/vector_add.h"

namespace greenlight {
namespace {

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

Result<> Main(const Strings& arguments) {
  const Flags flags = TRY(ParseFlags(arguments, {"dev", "run"}));
  if (flags.words != Strings{"inventory"} && flags.words != Strings{"vector-add"}) {
    return Fail(ErrorKind::kInvalid, "usage: greenlight-gpu [--dev FOLDER] [--run FOLDER] inventory|vector-add");
  }
  TRY(MountLiveFolders(flags.Get("dev"), flags.Get("run")));
  if (flags.words[0] == "vector-add") return AddVectorsOnEveryGpu();

  const gpu::Inventory inventory = ReadInventoryFromNvml();
  Print(Pretty(ToJson(inventory)));
  if (!inventory.error.empty()) return Fail(ErrorKind::kOther, "{}", inventory.error);
  return {};
}

}  // namespace
}  // namespace greenlight

int main(int argc, char** argv) { return greenlight::ExitStatus(greenlight::Main({argv + 1, argv + argc})); }
