#include "sim/kernel.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/file.h"
#include "host/host.h"

namespace greenlight::sim {
namespace {

// The first match in a folder above this library or program.
std::string FindAbove(const std::string& pattern) {
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&FindAbove), &self);
  const host::Host files("/");
  const std::string own = std::string_view(self.dli_fname).contains(".so") ? self.dli_fname : OwnPath();
  for (std::string folder = files.Canonical(own); folder != "/";) {
    folder = std::string(DirName(folder));
    if (const Strings found = files.Glob(JoinPath(folder, pattern)); !found.empty()) return found.front();
  }
  return "";
}

}  // namespace

const std::string& StatePath() {
  static const std::string kPath = FindAbove(Format("lib/firmware/nvidia/*/{}", kStateFile));
  return kPath;
}

const Machine& CurrentMachine() {
  thread_local std::string text;
  thread_local Machine machine;
  if (std::string now = ReadFile(StatePath()).value_or(""); now != text) {
    text = std::move(now);
    machine = Parse(text);
  }
  return machine;
}

bool ChangeMachine(const std::function<void(Machine&)>& change) {
  const std::string master = FindAbove(std::string(Trim(kMachineFile, "/")));
  const Fd lock(open(std::string(DirName(master)).c_str(), O_RDONLY | O_CLOEXEC));
  if (master.empty() || flock(lock.get(), LOCK_EX) != 0) return false;
  Machine machine = Parse(ReadFile(master).value_or(""));
  change(machine);
  return std::ranges::all_of(Strings{master, StatePath()}, [&](const std::string& path) {
    const Fd file(open(path.c_str(), O_WRONLY | O_CLOEXEC));
    return file && WriteAll(file.get(), Write(machine));
  });
}

bool CanOpen(const std::string& name, unsigned major_number, unsigned minor_number) {
  const std::string path = "/dev/" + name;
  if (struct stat status{}; stat(path.c_str(), &status) != 0 || status.st_rdev != makedev(major_number, minor_number))
    return false;
  // No driver is behind it, so an open that is allowed fails with ENXIO. The device cgroup refuses with EPERM.
  return Fd(open(path.c_str(), O_RDONLY | O_CLOEXEC)) || errno != EPERM;
}

bool CanOpen(const Gpu& gpu, const Instance& instance, const ComputeInstance& part) {
  const unsigned first = 3 + (gpu.minor * 15 + instance.id) * 9;  // As /proc/driver/nvidia-caps/mig-minors has it.
  return std::ranges::all_of(std::vector<unsigned>{first, first + 1 + part.id}, [](unsigned minor) {
    return CanOpen(Format("nvidia-caps/nvidia-cap{}", minor), kCapabilityMajor, minor);
  });
}

std::vector<Gpu> ReachableGpus(const Machine& machine) {
  std::vector<Gpu> gpus = machine.Gpus();
  std::erase_if(gpus, [&](const Gpu& gpu) {
    return machine.Has("vfio", gpu) || !CanOpen(Format("nvidia{}", gpu.minor), kMajor, gpu.minor);
  });
  return gpus;
}

bool IsHeldByAnother(const Machine& machine, const Gpu& gpu) {
  if (machine.Has("in-use", gpu)) return true;
  const std::string name = Format("/nvidia{}", gpu.minor);
  struct stat node{};
  stat(("/dev" + name).c_str(), &node);
  const host::Host files("/");
  for (const std::string& process : files.Glob("/proc/[0-9]*")) {
    if (ParseInt(BaseName(process)) == getpid()) continue;
    for (const std::string& number : files.List(process + "/fd").value_or(Strings())) {
      const std::string link = Format("{}/fd/{}", process, number);
      struct stat held{};
      if (files.ReadLink(link).ends_with(name) && stat(link.c_str(), &held) == 0 && held.st_dev == node.st_dev &&
          held.st_ino == node.st_ino) {
        return true;
      }
    }
  }
  return false;
}

}  // namespace greenlight::sim
