#include "host/pods.h"

namespace greenlight::host {

// A pod's cgroup has its UID, with underscores under systemd.
std::string PodUidOf(const Host& host, pid_t pid) {
  constexpr size_t kUidLength = 36;
  const std::string cgroups = host.ReadAttribute(Format("/proc/{}/cgroup", pid));
  for (size_t at = cgroups.find("pod"); at != std::string::npos; at = cgroups.find("pod", at + 1)) {
    std::string uid = cgroups.substr(at + 3, kUidLength);
    std::ranges::replace(uid, '_', '-');
    if (uid.size() == kUidLength && uid.find_first_not_of("0123456789abcdef-") == std::string::npos) return uid;
  }
  return "";
}

StringMap PodsByUid(const Host& host) {
  StringMap pods;
  for (const std::string& folder : host.List("/var/log/pods").value_or(Strings())) {
    if (const Strings parts = Split(folder, "_"); parts.size() == 3)
      pods[parts[2]] = Format("{}/{}", parts[0], parts[1]);
  }
  return pods;
}

}  // namespace greenlight::host
