#include "inject/hook.h"

#include <fcntl.h>

#include "base/flags.h"
#include "base/json.h"
#include "base/log.h"
#include "inject/loader.h"

namespace greenlight::inject {
namespace {

constexpr char kParameters[] = "/proc/driver/nvidia/params";

struct Container {
  std::string bundle;
  Json config;
  ImageRoot root;

  [[nodiscard]] const JsonArray& Devices() const { return Items(At(config, "linux", "devices")); }
};

Result<Container> OpenContainer(std::string_view state) {
  const std::string bundle = Text(At(TRY(ParseJson(state)), "bundle"));
  if (!bundle.starts_with('/')) return Fail(ErrorKind::kInvalid, "the OCI state on standard input names no bundle");
  Json config = TRY(ParseJsonInBulk(TRY(ReadFile(JoinPath(bundle, "config.json")))));
  const std::string path = Text(At(config, "root", "path"));
  if (path.empty()) return Fail(ErrorKind::kInvalid, "{}/config.json names no root", bundle);
  ImageRoot root = TRY(ImageRoot::Open(path.starts_with('/') ? path : JoinPath(bundle, path)));
  return Container{bundle, std::move(config), std::move(root)};
}

Result<> MakeLinks(const Container& container, const Flags& flags) {
  for (const std::string kind : {"link", "device-link"}) {
    for (const std::string& link : flags.All(kind)) {
      const size_t split = link.find("::");
      if (split == std::string::npos) return Fail(ErrorKind::kInvalid, "--{} {} is not TARGET::PATH", kind, link);
      const std::string target = link.substr(0, split);
      const auto is_target = [&](const Json& device) { return BaseName(Text(At(device, "path"))) == BaseName(target); };
      if (kind == "link" || std::ranges::any_of(container.Devices(), is_target)) {
        TRY(container.root.MakeLink(link.substr(split + 2), target));
      }
    }
  }
  return {};
}

Strings Compat(const Container& container, const Flags& flags) {
  return CompatLibraries(container.root, flags.Get("cuda-compat-container-root", "/usr/local/cuda/compat"),
                         flags.Get("host-driver-version"));
}

// EGL lists GPUs from /proc, where it sees those of other containers too.
void HideOtherGpusFromEgl(const Container& container) {
  std::uint64_t mask = 0;
  for (const Json& device : container.Devices()) {
    const std::string path = Text(At(device, "path"));
    const std::int64_t minor = path.starts_with("/dev/nvidia") ? ParseInt(path.substr(11)).value_or(-1) : -1;
    if (minor >= 0 && minor < 64) mask |= std::uint64_t{1} << static_cast<unsigned>(minor);
  }
  if (mask == 0) return;
  std::ignore = container.root.WriteFile(
      "/etc/nvidia/nvidia-application-profiles-rc.d/10-container.conf",
      Format(R"({{"rules": [{{"pattern": [], "profile": "container"}}],)"
             R"( "profiles": [{{"name": "container", "settings": ["EGLVisibleDGPUDevices", {:#x}]}}]}})",
             mask));
}

// NVIDIA's libraries make a device node for every GPU of the host, unless the driver's parameters say not to. The
// device cgroup keeps such nodes shut, so a failure here costs only tidiness.
void StopDeviceNodeCreation(const Container& container) {
  std::string parameters = ReadFile(kParameters).value_or("");
  const std::string_view on = "ModifyDeviceFiles: 1";
  const size_t at = parameters.find(on);
  if (at == std::string::npos) return;
  parameters[at + on.size() - 1] = '0';
  // A copy for each container, so that none can change another's.
  const Fd bundle(open(container.bundle.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (ReplaceFileAt(bundle.get(), "nvidia-params", parameters, {.mode = 0444, .durable = false})) {
    std::ignore = container.root.Cover(kParameters, JoinPath(container.bundle, "nvidia-params"));
  }
}

Result<> Prepare(const Container& container, const Flags& flags) {
  TRY(MakeLinks(container, flags));
  Strings libraries = Compat(container, flags);
  std::ranges::copy(flags.All("library"), std::back_inserter(libraries));
  TRY(AddLibraries(container.root, libraries, "00-nvcr-greenlight.conf"));
  if (std::ranges::any_of(libraries, [](const std::string& path) { return path.contains("libEGL_nvidia"); })) {
    HideOtherGpusFromEgl(container);
  }
  StopDeviceNodeCreation(container);
  return {};
}

Result<> UpdateLdCache(const Container& container, const Flags& flags) {
  // What enable-cuda-compat has chosen stays ahead.
  Strings folders =
      Split(container.root.ReadFile("/etc/ld.so.conf.d/00-compat-greenlight.conf", 4096).value_or(""), "\n");
  folders.resize(std::min<size_t>(folders.size(), 1));
  std::ranges::copy(flags.All("folder"), std::back_inserter(folders));
  Strings libraries;
  for (const std::string& folder : folders)
    std::ranges::copy(LinkLibrariesIn(container.root, folder), std::back_inserter(libraries));
  return AddLibraries(container.root, libraries, Format("00-nvcr-{}.conf", Fingerprint(Join(folders, "\n"))));
}

}  // namespace

Result<> RunHook(Strings arguments, std::string_view state) {
  std::erase_if(arguments,
                [](const std::string& word) { return word == "--debug" || word == "-d" || word == "--quiet"; });
  if (arguments.empty()) return Fail(ErrorKind::kInvalid, "this is Greenlight's hook, which a container runtime calls");
  const std::string& command = arguments[0];
  if (!Contains(Strings{"prepare", "create-symlinks", "update-ldcache", "enable-cuda-compat",
                        "disable-device-node-modification", "update-application-profile"},
                command)) {
    LogWarning("skipping the unknown hook '{}'", command);
    return {};
  }
  const Flags flags =
      TRY(ParseFlags(arguments, {"link", "device-link", "library", "folder", "ldconfig-path", "host-driver-version",
                                 "host-cuda-version", "cuda-compat-container-root"}));
  const Container container = TRY(OpenContainer(state));
  if (command == "prepare") return Prepare(container, flags);
  if (command == "create-symlinks") return MakeLinks(container, flags);
  if (command == "update-ldcache") return UpdateLdCache(container, flags);
  if (command == "enable-cuda-compat")
    return AddLibraries(container.root, Compat(container, flags), "00-compat-greenlight.conf");
  if (command == "update-application-profile") HideOtherGpusFromEgl(container);
  if (command == "disable-device-node-modification") StopDeviceNodeCreation(container);
  return {};
}

}  // namespace greenlight::inject
