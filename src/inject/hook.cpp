#include "inject/hook.h"

#include <set>

#include "base/flags.h"
#include "base/json.h"
#include "inject/image_root.h"
#include "inject/ld_cache.h"

namespace greenlight::inject {
namespace {

constexpr size_t kLargestCache = size_t{8} << 20U;

Result<ImageRoot> OpenRoot(std::string_view state) {
  const std::string bundle = Text(At(TRY(ParseJson(state)), "bundle"));
  if (!bundle.starts_with('/')) return Fail(ErrorKind::kInvalid, "the OCI state on standard input names no bundle");
  const Json config = TRY(ParseJsonInBulk(TRY(ReadFile(JoinPath(bundle, "config.json")))));
  const std::string root = Text(At(config, "root", "path"));
  if (root.empty()) return Fail(ErrorKind::kInvalid, "{}/config.json names no root", bundle);
  return ImageRoot::Open(root.starts_with('/') ? root : JoinPath(bundle, root));
}

Result<> AddLibraries(const ImageRoot& root, const Strings& libraries) {
  std::set<std::string> folders;
  for (const std::string& library : libraries) folders.emplace(DirName(library));
  // Only a later ldconfig in the container reads this, so a read-only ld.so.conf.d is no reason to fail.
  std::ignore =
      root.WriteFile("/etc/ld.so.conf.d/00-nvcr-greenlight.conf", Join({folders.begin(), folders.end()}, "\n") + "\n");
  const std::string cache = root.ReadFile("/etc/ld.so.cache", kLargestCache).value_or("");
  return root.WriteFile("/etc/ld.so.cache", AddToLdCache(cache, libraries));
}

}  // namespace

Result<> RunHook(const Strings& arguments, std::string_view state) {
  if (arguments.empty() || arguments[0] != "prepare") {
    return Fail(ErrorKind::kUnsupported, "this is Greenlight's hook, whose one command is 'prepare'");
  }
  const Flags flags = TRY(ParseFlags(arguments, {"link", "library"}));
  const ImageRoot root = TRY(OpenRoot(state));
  for (const std::string& link : flags.All("link")) {
    const size_t split = link.find("::");
    if (split == std::string::npos) return Fail(ErrorKind::kInvalid, "--link {} is not TARGET::PATH", link);
    TRY(root.MakeLink(link.substr(split + 2), link.substr(0, split)));
  }
  return AddLibraries(root, flags.All("library"));
}

}  // namespace greenlight::inject
