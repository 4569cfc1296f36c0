#include "host/leave_pod.h"

#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include "base/file.h"
#include "host/host.h"

namespace greenlight::host {
namespace {

void Enter(const char* kind) {
  const Fd space(open(Format("/proc/1/ns/{}", kind).c_str(), O_RDONLY | O_CLOEXEC));
  setns(space.get(), 0);  // Old kernels lack some kinds, and the pod then shares the host's anyway.
}

}  // namespace

Result<> LeavePod() {
  const Host host("/");
  struct stat init_root{};
  const auto our_root = host.Stat("/");
  const bool same_root = stat("/proc/1/root/", &init_root) == 0 && our_root && our_root->st_dev == init_root.st_dev &&
                         our_root->st_ino == init_root.st_ino;
  for (const char* kind : {"cgroup", "ipc", "net", "uts"}) Enter(kind);
  if (same_root) Enter("mnt");

  for (const std::string& line : Split(TRY(ReadFile("/proc/1/cgroup")), "\n")) {
    const size_t first = line.find(':');
    const size_t second = line.find(':', first + 1);
    std::string hierarchy = line.substr(first + 1, second - first - 1);
    if (hierarchy.starts_with("name=")) hierarchy.erase(0, 5);
    if (hierarchy.empty() && !host.Exists("/sys/fs/cgroup/cgroup.controllers")) hierarchy = "unified";
    const std::string path = Format("/sys/fs/cgroup/{}{}/cgroup.procs", hierarchy, line.substr(second + 1));
    const Fd members(open(path.c_str(), O_WRONLY | O_CLOEXEC));
    if (members && !WriteAll(members.get(), std::to_string(getpid()))) return FailErrno("join", path);
  }
  return {};
}

}  // namespace greenlight::host
