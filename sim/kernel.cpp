#include "sim/kernel.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/sysmacros.h>

#include "base/file.h"
#include "host/host.h"

namespace greenlight::sim {

Machine CurrentMachine() {
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&CurrentMachine), &self);
  const host::Host files("/");
  for (std::string folder = files.Canonical(self.dli_fname); folder != "/";) {
    folder = std::string(DirName(folder));
    const Strings found = files.Glob(JoinPath(folder, Format("lib/firmware/nvidia/*/{}", kStateFile)));
    if (!found.empty()) return Parse(files.ReadAttribute(found.front()));
  }
  return {};
}

bool CanOpen(const std::string& name, unsigned major_number, unsigned minor_number) {
  const std::string path = "/dev/" + name;
  if (struct stat status{}; stat(path.c_str(), &status) != 0 || status.st_rdev != makedev(major_number, minor_number))
    return false;
  // No driver is behind it, so an open that is allowed fails with ENXIO. The device cgroup refuses with EPERM.
  return Fd(open(path.c_str(), O_RDWR | O_CLOEXEC)) || errno != EPERM;
}

std::vector<Gpu> ReachableGpus(const Machine& machine) {
  std::vector<Gpu> gpus = machine.Gpus();
  std::erase_if(gpus, [&](const Gpu& gpu) {
    return machine.Has("vfio", gpu) || !CanOpen(Format("nvidia{}", gpu.minor), kMajor, gpu.minor);
  });
  return gpus;
}

}  // namespace greenlight::sim
