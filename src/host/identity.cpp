#include "host/identity.h"

namespace greenlight::host {

Identity ReadIdentity(const Host& host) {
  std::string os_release = host.ReadAttribute("/etc/os-release");
  if (os_release.empty()) os_release = host.ReadAttribute("/usr/lib/os-release");
  return {
      .name = host.ReadAttribute("/proc/sys/kernel/hostname"),
      .boot_id = host.ReadAttribute("/proc/sys/kernel/random/boot_id"),
      .kernel = host.ReadAttribute("/proc/sys/kernel/osrelease"),
      .machine = host.ReadAttribute("/sys/class/dmi/id/product_name"),
      .os_release = ParseOsRelease(os_release),
  };
}

StringMap ParseOsRelease(std::string_view text) {
  StringMap values;
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  for (const std::string_view line : Split(text, "\n")) {
    const size_t equals = line.find('=');
    if (line.starts_with('#') || equals == std::string_view::npos) continue;
    values[std::string(Trim(line.substr(0, equals)))] = Trim(line.substr(equals + 1), " \t\"'");
  }
  return values;
}

}  // namespace greenlight::host
