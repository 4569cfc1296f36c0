#include "driver/users.h"

#include <set>

namespace greenlight::driver {
namespace {

// As /proc/PID/comm shortens them.
constexpr std::string_view kOwnPrograms[] = {"nvidia-persiste", "nv-fabricmanage", "nvlsm",
                                             "nvidia-gridd",    "nvidia-topology", "greenlight-gpu"};

bool HoldsDevice(const host::Host& host, const std::string& process) {
  return std::ranges::any_of(host.List(process + "/fd").value_or(Strings()), [&](const std::string& number) {
    return host.ReadLink(Format("{}/fd/{}", process, number)).contains("/dev/nvidia");
  });
}

// A pod's cgroup has its UID, with underscores under systemd.
std::string PodOf(const host::Host& host, const std::string& process) {
  constexpr size_t kUidLength = 36;
  const std::string cgroups = host.ReadAttribute(process + "/cgroup");
  for (size_t at = cgroups.find("pod"); at != std::string::npos; at = cgroups.find("pod", at + 1)) {
    std::string uid = cgroups.substr(at + 3, kUidLength);
    std::ranges::replace(uid, '_', '-');
    if (uid.size() == kUidLength && uid.find_first_not_of("0123456789abcdef-") == std::string::npos) return uid;
  }
  return "";
}

}  // namespace

Strings FindUsers(const host::Host& host) {
  Strings users;
  std::set<std::string> seen_namespaces = {host.ReadLink("/proc/1/ns/mnt")};
  for (const std::string& process : host.Glob("/proc/[0-9]*")) {
    const std::string name = host.ReadAttribute(process + "/comm");
    if (name.empty() || Contains(kOwnPrograms, name)) continue;
    const bool first_of_container = seen_namespaces.insert(host.ReadLink(process + "/ns/mnt")).second;
    if (!(first_of_container && host.ReadAttribute(process + "/mountinfo").contains("/libcuda.so")) &&
        !HoldsDevice(host, process)) {
      continue;
    }
    const std::string pod = PodOf(host, process);
    users.push_back(Format("{} (process {}{})", Printable(name), BaseName(process),
                           pod.empty() ? "" : " of the pod with UID " + pod));
  }
  return users;
}

}  // namespace greenlight::driver
