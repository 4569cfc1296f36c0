#include "inject/low_level.h"

#include <unistd.h>

namespace greenlight::inject {
namespace {

// For a caller with no PATH, or with one that lacks the runtime.
constexpr std::string_view kOtherFolders =
    "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:/usr/libexec/crio:/var/lib/rancher/rke2/bin:"
    "/var/lib/rancher/k3s/data/current/bin:/snap/microk8s/current/bin:/var/lib/k0s/bin";

// runc and crun cannot read each other's state. Under NVIDIA's toolkit the handler may have used the other.
std::string MakerOf(const host::Host& host, const Invocation& invocation) {
  if (invocation.creates || invocation.state_root.empty()) return "";
  for (const std::string& operand : invocation.operands) {
    const std::string folder = host.root() + JoinPath(invocation.state_root, operand);
    if (operand.contains('/')) continue;
    if (access((folder + "/state.json").c_str(), F_OK) == 0) return "runc";
    if (access((folder + "/status").c_str(), F_OK) == 0) return "crun";
  }
  return "";
}

}  // namespace

Invocation ParseInvocation(const Strings& arguments) {
  const Strings take_a_value = {"root",           "log",       "log-format", "criu", "rootless",
                                "cgroup-manager", "log-level", "bundle",     "b"};
  Invocation invocation;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string& argument = arguments[i];
    if (!argument.starts_with('-')) {
      if (invocation.creates) continue;
      invocation.creates = argument == "create" || argument == "run" || argument == "restore";
      if (invocation.creates) continue;
      // What follows `exec` holds the user's own command, so no flag of it is read.
      invocation.operands.assign(arguments.begin() + static_cast<std::ptrdiff_t>(i) + 1, arguments.end());
      break;
    }
    const size_t equals = argument.find('=');
    const std::string name(Trim(argument.substr(0, equals), "-"));
    if (!Contains(take_a_value, name) || (equals == std::string::npos && i + 1 == arguments.size())) continue;
    const std::string value = equals == std::string::npos ? arguments[++i] : argument.substr(equals + 1);
    if (name == "bundle" || name == "b") invocation.bundle = value;
    if (name == "log") invocation.log = value;
    if (name == "root") invocation.state_root = value;
  }
  return invocation;
}

Result<std::string> FindLowLevel(const host::Host& host, std::string_view preferred, std::string_view path,
                                 const Invocation& invocation) {
  Strings names = Split(preferred, ", []\"");
  if (const std::string maker = MakerOf(host, invocation); !maker.empty()) {
    std::erase_if(names,
                  [&](const std::string& name) { return BaseName(name).contains(maker == "runc" ? "crun" : "runc"); });
    names.push_back(maker);
  }
  const Strings folders = Split(Format("{}:{}", path, kOtherFolders), ":");
  for (const std::string& name : names) {
    if (name.contains("nvidia-container-runtime")) continue;  // It would hand over to itself.
    for (const std::string& folder : name.starts_with('/') ? Strings{"/"} : folders) {
      // The working folder is the container's bundle, so a relative PATH entry is not followed.
      std::string candidate = JoinPath(folder, name);
      if (folder.starts_with('/') && access((host.root() + candidate).c_str(), X_OK) == 0) return candidate;
    }
  }
  return Fail(ErrorKind::kNotFound, "there is no OCI runtime '{}' in PATH or in any distribution's folder", preferred);
}

}  // namespace greenlight::inject
