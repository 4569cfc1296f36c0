#include "inject/image_root.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>

namespace greenlight::inject {
namespace {

constexpr int kMostSteps = 255;

// In reverse, so that the next is at the back. Names are taken as they are: one may begin or end with a space.
void PushParts(std::string_view path, Strings& pending) {
  while (!path.empty()) {
    const std::string_view last = BaseName(path);
    if (!last.empty() && last != ".") pending.emplace_back(last);
    path.remove_suffix(std::min(last.size() + 1, path.size()));
  }
}

Fd OpenEntry(int folder, const std::string& name, bool create_folder) {
  const auto open_it = [&] { return Fd(openat(folder, name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC)); };
  Fd entry = open_it();
  if (entry || errno != ENOENT || !create_folder || mkdirat(folder, name.c_str(), 0755) != 0) return entry;
  return open_it();
}

}  // namespace

Result<ImageRoot> ImageRoot::Open(const std::string& path) {
  Fd root(open(path.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (!root) return FailErrno("open", path);
  return ImageRoot(std::move(root));
}

Result<Fd> ImageRoot::Walk(std::string_view path, bool create_folders) const {
  std::vector<Fd> trail;  // ".." steps back along it, never through the file system.
  Strings pending;
  PushParts(path, pending);
  for (int steps = 0; !pending.empty(); ++steps) {
    if (steps > kMostSteps) return Fail(ErrorKind::kInvalid, "{} leads through too many links", path);
    const std::string name = std::move(pending.back());
    pending.pop_back();
    if (name == "..") {
      if (!trail.empty()) trail.pop_back();
      continue;
    }
    Fd entry = OpenEntry(trail.empty() ? root_.get() : trail.back().get(), name, create_folders);
    if (!entry) return FailErrno("open", path);
    std::array<char, PATH_MAX> target;
    const ssize_t length = readlinkat(entry.get(), "", target.data(), target.size());
    if (length <= 0) {
      trail.push_back(std::move(entry));
      continue;
    }
    if (target[0] == '/') trail.clear();
    PushParts({target.data(), static_cast<size_t>(length)}, pending);
  }
  return trail.empty() ? Fd(fcntl(root_.get(), F_DUPFD_CLOEXEC, 0)) : std::move(trail.back());
}

Result<std::string> ImageRoot::ReadFile(std::string_view path, size_t limit) const {
  const Fd entry = TRY(Walk(path, /*create_folders=*/false));
  if (struct stat status{}; fstat(entry.get(), &status) != 0 || !S_ISREG(status.st_mode)) {
    return Fail(ErrorKind::kInvalid, "{} is not a regular file", path);
  }
  // The same inode again, this time for reading.
  const Fd file(open(Format("/proc/self/fd/{}", entry.get()).c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return FailErrno("read", path);
  return ReadAll(file.get(), path, limit);
}

Result<> ImageRoot::WriteFile(std::string_view path, std::string_view content) const {
  const Fd folder = TRY(Walk(DirName(path), /*create_folders=*/true));
  return ReplaceFileAt(folder.get(), std::string(BaseName(path)), content, {.durable = false});
}

Result<> ImageRoot::MakeLink(std::string_view path, const std::string& target) const {
  const Fd folder = TRY(Walk(DirName(path), /*create_folders=*/true));
  const std::string name(BaseName(path));
  // Busy means that the pod has mounted a file of its own there, which is its right.
  if (unlinkat(folder.get(), name.c_str(), 0) != 0 && errno == EBUSY) return {};
  if (symlinkat(target.c_str(), folder.get(), name.c_str()) != 0) return FailErrno("create", path);
  return {};
}

}  // namespace greenlight::inject
