#include "installer/root.h"

#include <sys/mount.h>
#include <sys/stat.h>

#include "base/log.h"
#include "driver/pod_report.h"

namespace greenlight::installer {

bool IsRootMounted() {
  struct stat own{};
  struct stat shown{};
  return stat("/", &own) == 0 && stat(driver::kPodRoot, &shown) == 0 && own.st_dev == shown.st_dev &&
         own.st_ino == shown.st_ino;
}

Result<> MountRoot() {
  TRY(host::Host("/").MakeFolder(driver::kPodRoot));
  if (mount(nullptr, "/sys", nullptr, MS_REC | MS_UNBINDABLE, nullptr) != 0 ||
      mount(nullptr, "/sys", nullptr, MS_PRIVATE, nullptr) != 0 ||
      mount("/", driver::kPodRoot, nullptr, MS_BIND | MS_REC, nullptr) != 0) {
    return FailErrno("mount", driver::kPodRoot);
  }
  return {};
}

Result<> ClearStaleRoot() {
  while (umount2(driver::kPodRoot, MNT_DETACH | UMOUNT_NOFOLLOW) == 0)
    LogInfo("greenlight: unmounted a stale driver root");
  if (errno == EINVAL || errno == ENOENT) return {};
  return FailErrno("unmount", driver::kPodRoot);
}

}  // namespace greenlight::installer
