#include "driver/traces.h"

namespace greenlight::driver {

Strings FindHostTraces(const host::Host& host, std::string_view kernel) {
  Strings traces;
  // The kernel's own nvidiafb and nvidia-wmi-ec-backlight are no part of it.
  const std::string modules = JoinPath("/lib/modules", kernel);
  const std::string index = host.ReadAttribute(modules + "/modules.dep");
  for (const char* name : {"/nvidia.ko", "/nvidia-current.ko", "/nvidia-current-open.ko"}) {
    const size_t at = index.find(name);
    if (at == std::string::npos) continue;
    const size_t start = index.find_last_of("\n ", at) + 1;
    const std::string path = JoinPath(modules, index.substr(start, index.find_first_of(": \n", at) - start));
    if (host.Exists(path)) traces.push_back(path);
  }
  // A package's md5sums go when it is removed, while its other records stay until it is purged.
  for (const char* pattern : {"/var/lib/dkms/nvidia/[0-9]*", "/var/lib/dkms/nvidia-current*/[0-9]*",
                              "/var/lib/dkms/nvidia-srv/[0-9]*", "/var/lib/dpkg/info/nvidia-*dkms*.md5sums",
                              "/usr/src/akmods/nvidia-*kmod.latest", "/usr/bin/nvidia-uninstall"}) {
    for (std::string& path : host.Glob(pattern)) {
      if (!path.contains("nvidia-fs") && !path.contains("peer")) traces.push_back(std::move(path));
    }
  }
  return traces;
}

}  // namespace greenlight::driver
