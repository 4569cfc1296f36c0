#include "host/mounts.h"

namespace greenlight::host {
namespace {

// The kernel writes white space and backslashes as \ooo.
std::string Unescape(std::string_view text) {
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    const auto code = text[i] == '\\' ? ParseInt(text.substr(i + 1, 3), 8) : std::nullopt;
    plain.push_back(code ? static_cast<char>(*code) : text[i]);
    if (code) i += 3;
  }
  return plain;
}

bool IsWithin(std::string_view path, std::string_view folder) {
  return folder == "/" || (path.starts_with(folder) && (path.size() == folder.size() || path[folder.size()] == '/'));
}

std::string Move(std::string_view path, std::string_view from, std::string_view to) {
  return path.size() == from.size() ? std::string(to) : JoinPath(to, path.substr(from.size()));
}

}  // namespace

MountTable::MountTable(std::string_view mountinfo) {
  for (const std::string& line : Split(mountinfo, "\n")) {
    const Strings words = Split(line, " ");
    if (words.size() < 7) continue;
    // The mount's own options, and its file system's.
    mounts_.push_back({words[2], Unescape(words[3]), Unescape(words[4]), Split(words[5] + "," + words.back(), ",")});
  }
}

MountTable MountTable::Of(const Host& host, pid_t pid) {
  return MountTable(host.ReadAttribute(Format("/proc/{}/mountinfo", pid)));
}

const MountTable::Mount* MountTable::Holding(std::string_view path) const {
  const Mount* deepest = nullptr;
  for (const Mount& mount : mounts_) {
    if (IsWithin(path, mount.place) && (deepest == nullptr || mount.place.size() >= deepest->place.size())) {
      deepest = &mount;
    }
  }
  return deepest;
}

bool MountTable::HasOption(std::string_view path, std::string_view option) const {
  const Mount* mount = Holding(path);
  return mount != nullptr && Contains(mount->options, option);
}

std::pair<std::string, std::string> MountTable::Identify(std::string_view path) const {
  const Mount* mount = Holding(path);
  if (mount == nullptr) return {};
  return {mount->device, Move(path, mount->place, mount->root)};
}

std::optional<std::string> MountTable::Translate(std::string_view path, const MountTable& other) const {
  const auto file = Identify(path);
  if (file.first.empty() || other.mounts_.empty() || other.Identify(path) == file) return std::string(path);
  for (const Mount& mount : other.mounts_) {
    if (mount.device != file.first || !IsWithin(file.second, mount.root)) continue;
    std::string candidate = Move(file.second, mount.root, mount.place);
    if (other.Identify(candidate) == file) return candidate;
  }
  return std::nullopt;
}

}  // namespace greenlight::host
