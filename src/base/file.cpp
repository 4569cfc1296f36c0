#include "base/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <filesystem>

namespace greenlight {

namespace {

constexpr char kLabelAttribute[] = "security.selinux";

std::string LabelAt(int folder, const std::string& name) {
  std::array<char, 256> label;
  const std::string path = Format("/proc/self/fd/{}/{}", folder, name);
  const ssize_t size = lgetxattr(path.c_str(), kLabelAttribute, label.data(), label.size());
  return size <= 0 ? "" : std::string(label.data(), size);
}

}  // namespace

Fd::~Fd() {
  const int saved = errno;  // Callers report errno after locals have been closed.
  if (number_ >= 0) close(number_);
  errno = saved;
}

Result<std::string> ReadAll(int fd, std::string_view name, size_t limit) {
  std::string content;
  std::array<char, 65536> buffer;
  while (const ssize_t count = TEMP_FAILURE_RETRY(read(fd, buffer.data(), buffer.size()))) {
    if (count < 0) return FailErrno("read", name);
    content.append(buffer.data(), count);
    if (content.size() > limit) return Fail(ErrorKind::kInvalid, "{} is larger than {} bytes", name, limit);
  }
  return content;
}

Result<std::string> ReadFile(const std::string& path, size_t limit) {
  const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return FailErrno("read", path);
  return ReadAll(file.get(), path, limit);
}

Result<> WriteAll(int fd, std::string_view content) {
  while (!content.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(fd, content.data(), content.size()));
    if (count < 0) return FailErrno("write", "the content");
    content.remove_prefix(count);
  }
  return {};
}

Result<> OverwriteFile(const std::string& path, std::string_view content) {
  const Fd file(open(path.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC));
  if (!file) return FailErrno("write", path);
  return WriteAll(file.get(), content);
}

Result<> ReplaceFileAt(int folder, const std::string& name, std::string_view content,
                       const FileAttributes& attributes) {
  // The suffix keeps it out of folders that are read by pattern. A leftover of a crash is reused, not piled up.
  const std::string draft = Format(".{}.greenlight-new", name);
  unlinkat(folder, draft.c_str(), 0);
  const Fd file(openat(folder, draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file) return FailErrno("write", name);
  // A policy that does not know the label refuses it, and its default then holds.
  if (const std::string label = attributes.label.empty() ? LabelAt(folder, name) : attributes.label; !label.empty()) {
    fsetxattr(file.get(), kLabelAttribute, label.data(), label.size(), 0);
  }
  if (WriteAll(file.get(), content) && fchown(file.get(), attributes.owner, attributes.group) == 0 &&
      fchmod(file.get(), attributes.mode) == 0 && (!attributes.durable || fsync(file.get()) == 0) &&
      renameat(folder, draft.c_str(), folder, name.c_str()) == 0) {
    return {};
  }
  auto failure = FailErrno("write", name);
  unlinkat(folder, draft.c_str(), 0);
  return failure;
}

Result<std::string> RealPath(const std::string& path) {
  std::array<char, PATH_MAX> buffer;
  if (realpath(path.c_str(), buffer.data()) == nullptr) return FailErrno("find", path);
  return buffer.data();
}

std::string OwnPath() {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/exe", ignored);
}

Result<TempFolder> TempFolder::Create() {
  std::error_code ignored;
  const std::string parent = std::filesystem::temp_directory_path(ignored);
  std::string path = (parent.empty() ? "/tmp" : parent) + "/greenlight-XXXXXX";
  if (mkdtemp(path.data()) == nullptr) return FailErrno("create", path);
  return TempFolder(std::move(path));
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  if (!path_.empty()) std::filesystem::remove_all(path_, ignored);
}

}  // namespace greenlight
