#include "inject/loader.h"

#include <fnmatch.h>
#include <sys/utsname.h>

#include "base/json.h"
#include "base/version.h"
#include "host/elf.h"
#include "inject/ld_cache.h"

namespace greenlight::inject {
namespace {

constexpr size_t kLargestCache = size_t{8} << 20U;
constexpr size_t kLargestList = size_t{64} << 10U;

std::string_view Branch(std::string_view version) { return version.substr(0, version.find('.')); }

Result<> AddForMusl(const ImageRoot& root, Strings folders) {
  utsname system{};
  uname(&system);
  if (!root.OpenFile(Format("/lib/ld-musl-{}.so.1", system.machine))) return {};
  // The file replaces the built-in path.
  const std::string path = Format("/etc/ld-musl-{}.path", system.machine);
  for (const std::string& folder :
       Split(root.ReadFile(path, kLargestList).value_or("/lib:/usr/local/lib:/usr/lib"), ":\n")) {
    if (!Contains(folders, folder)) folders.push_back(folder);
  }
  return root.WriteFile(path, Join(folders, "\n") + "\n");
}

}  // namespace

Result<> AddLibraries(const ImageRoot& root, const Strings& libraries, std::string_view list_name) {
  if (libraries.empty()) return {};
  Strings folders;
  for (const std::string& library : libraries) {
    if (!Contains(folders, DirName(library))) folders.emplace_back(DirName(library));
  }
  // Only a later ldconfig in the container reads these two, so a read-only one is no reason to fail.
  std::ignore = root.WriteFile(JoinPath("/etc/ld.so.conf.d", list_name), Join(folders, "\n") + "\n");
  if (FailedWith(root.OpenFile("/etc/ld.so.conf"), ErrorKind::kNotFound)) {
    std::ignore = root.WriteFile("/etc/ld.so.conf", "include /etc/ld.so.conf.d/*.conf\n");
  }
  TRY(AddForMusl(root, folders));
  const std::string cache = root.ReadFile("/etc/ld.so.cache", kLargestCache).value_or("");
  return root.WriteFile("/etc/ld.so.cache", AddToLdCache(cache, libraries));
}

Strings LinkLibrariesIn(const ImageRoot& root, const std::string& folder) {
  Strings libraries;
  for (const std::string& name : root.List(folder)) {
    if (!name.starts_with("lib") || !name.contains(".so")) continue;
    const Result<Fd> file = root.OpenFile(JoinPath(folder, name));
    const std::optional<std::string> soname = file ? host::ReadSoname(*file) : std::nullopt;
    if (!soname) continue;
    if (name.ends_with(".so")) libraries.push_back(JoinPath(folder, name));
    const std::string path = JoinPath(folder, *soname);
    if (!soname->starts_with("lib") || Contains(libraries, path)) continue;
    if (root.OpenFile(path) || root.MakeLink(path, name)) libraries.push_back(path);
  }
  return libraries;
}

Strings CompatLibraries(const ImageRoot& root, const std::string& folder, std::string_view host_version) {
  Strings drivers = root.List(folder);
  std::erase_if(drivers, [](const std::string& name) { return fnmatch("libcuda.so.*.*", name.c_str(), 0) != 0; });
  if (drivers.size() != 1) return {};
  const Result<Fd> file = root.OpenFile(JoinPath(folder, drivers[0]));
  const std::string version = drivers[0].substr(std::string_view("libcuda.so.").size());
  if (!file || !PrefersCompat(version, host::ReadNote(*file, ".note.cuda.fwd_compatibility"), host_version)) return {};
  return LinkLibrariesIn(root, folder);
}

bool PrefersCompat(std::string_view image_version, std::string_view note, std::string_view host_version) {
  const std::optional<std::int64_t> host_branch = ParseInt(Branch(host_version));
  if (!host_branch) return false;
  const Result<Json> stated = ParseJson(note);
  if (!stated) return ParseInt(Branch(image_version)).value_or(0) > *host_branch;
  return Contains(Items(At(*stated, "Driver")), *host_branch) && !IsAtLeast(host_version, image_version);
}

}  // namespace greenlight::inject
