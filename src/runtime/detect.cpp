#include "runtime/detect.h"

#include "base/json_fields.h"
#include "host/unix_socket.h"
#include "kubelet/cri.h"

namespace greenlight::runtime {
namespace {

constexpr char kStockConfig[] = "/etc/containerd/config.toml";

struct KnownSocket {
  const char* path;
  const char* runtime;
};
// The stock one comes last: beside any of the others, it is Docker's and not the kubelet's.
constexpr KnownSocket kSockets[] = {
    {"/run/k3s/containerd/containerd.sock", "containerd"},
    {"/var/snap/microk8s/common/run/containerd.sock", "containerd"},
    {"/run/k0s/containerd.sock", "containerd"},
    {"/run/crio/crio.sock", "cri-o"},
    {"/run/cri-dockerd.sock", "docker"},
    {"/run/containerd/containerd.sock", "containerd"},
};

Strings CommandLine(const host::Host& host, pid_t pid) {
  return Split(host.ReadFile(Format("/proc/{}/cmdline", pid)).value_or(""), std::string_view("\0", 1));
}

pid_t FindContainerd(const host::Host& host) {
  for (const std::string& entry : host.List("/proc").value_or(Strings())) {
    const auto pid = static_cast<pid_t>(ParseInt(entry).value_or(0));
    const Strings words = pid == 0 ? Strings() : CommandLine(host, pid);
    if (!words.empty() && BaseName(words[0]) == "containerd") return pid;
  }
  return 0;
}

std::string ConfigFlag(const Strings& words) {
  for (size_t i = 1; i < words.size(); ++i) {
    const size_t equals = words[i].find('=');
    if (!Contains(Strings{"-c", "--c", "-config", "--config"}, words[i].substr(0, equals))) continue;
    if (equals != std::string::npos) return words[i].substr(equals + 1);
    if (i + 1 < words.size()) return words[i + 1];
  }
  return "";
}

// The first socket that somebody listens on; failing that, the first that was left behind.
void FindSocket(const host::Host& host, const api::RuntimeSettings& settings, Observation& seen) {
  std::vector<KnownSocket> candidates(std::begin(kSockets), std::end(kSockets));
  if (!settings.socket.empty()) candidates = {{settings.socket.c_str(), "containerd"}};
  for (const KnownSocket& known : candidates) {
    if (!host.Exists(known.path)) continue;
    const Result<pid_t> listener = host::ListenerOf(host, known.path);
    if (listener || seen.socket.empty()) {
      seen.name = known.runtime;
      seen.socket = known.path;
      seen.pid = listener.value_or(0);
    }
    if (listener) return;
  }
}

}  // namespace

Result<Live> AskLive(const host::Host& host, const std::string& socket) {
  const kubelet::RuntimeStatus status = TRY(kubelet::AskRuntime(host, socket));
  Live live{
      .version = std::string(Trim(status.version, "v")),
      .default_handler = Text(At(status.config, "containerd", "defaultRuntimeName")),
      .has_cdi = !At(status.config, "enableCDI").is_null(),
      .cdi_enabled = Flag(At(status.config, "enableCDI")),
      .cdi_folders = FromJson<Strings>(At(status.config, "cdiSpecDirs")),
  };
  for (const std::string& name : status.handlers) live.handlers.emplace(name, "");
  for (const auto& [name, handler] : Members(At(status.config, "containerd", "runtimes"))) {
    live.handlers[name] = BinaryOf(handler);
  }
  return live;
}

Observation Observe(const host::Host& host, const api::RuntimeSettings& settings) {
  Observation seen;
  FindSocket(host, settings, seen);
  if (!seen.socket.empty()) seen.live = AskLive(host, seen.socket);
  if (!seen.name.empty() && seen.name != "containerd") return seen;

  const pid_t pid = seen.pid == 0 ? FindContainerd(host) : seen.pid;
  if (seen.name.empty() && pid == 0 && !host.Exists(kStockConfig)) return seen;
  seen.name = "containerd";
  seen.config_path = settings.config_path.empty() ? ConfigFlag(CommandLine(host, pid)) : settings.config_path;
  if (seen.config_path.empty()) seen.config_path = kStockConfig;
  seen.files = ReadConfigFiles(host, seen.config_path);
  return seen;
}

}  // namespace greenlight::runtime
