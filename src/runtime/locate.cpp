#include "runtime/locate.h"

#include "base/json_fields.h"
#include "host/unix_socket.h"
#include "runtime/toml.h"

namespace greenlight::runtime {
namespace {

using cri::Runtime;

struct Known {
  Runtime runtime;
  const char* socket;
  const char* config;
};

// Stock containerd comes last: beside any of the others, it is Docker's and not the kubelet's.
constexpr char kStockSocket[] = "/run/containerd/containerd.sock";
constexpr char kRancherSocket[] = "/run/k3s/containerd/containerd.sock";
constexpr Known kKnown[] = {
    {Runtime::kContainerd, kRancherSocket, "/var/lib/rancher/rke2/agent/etc/containerd/config.toml"},
    {Runtime::kContainerd, kRancherSocket, "/var/lib/rancher/k3s/agent/etc/containerd/config.toml"},
    {Runtime::kContainerd, "/var/snap/microk8s/common/run/containerd.sock",
     "/var/snap/microk8s/current/args/containerd.toml"},
    {Runtime::kContainerd, "/run/k0s/containerd.sock", "/etc/k0s/containerd.toml"},
    {Runtime::kCrio, "/run/crio/crio.sock", "/etc/crio/crio.conf"},
    {Runtime::kDocker, "/run/cri-dockerd.sock", "/etc/docker/daemon.json"},
    {Runtime::kDocker, "/run/dockershim.sock", "/etc/docker/daemon.json"},
    {Runtime::kContainerd, kStockSocket, "/etc/containerd/config.toml"},
};

Runtime RuntimeBehind(std::string_view socket) {
  if (BaseName(socket).contains("crio")) return Runtime::kCrio;
  return BaseName(socket).contains("docker") && !BaseName(socket).contains("containerd") ? Runtime::kDocker
                                                                                         : Runtime::kContainerd;
}

std::string ConfigFlag(const host::Host& host, const host::Process& process) {
  std::string path = process.Flag({"c", "config", "config-file"});
  if (path.empty() || path.starts_with('/')) return path;
  return JoinPath(host.ReadLink(Format("/proc/{}/cwd", process.pid)), path);
}

// The socket that a process is set up to listen on.
std::string SocketOf(const host::Host& host, const host::Process& process, const Kubelet& kubelet) {
  if (process.Name() == "dockerd") {
    for (const std::string& address : process.Flags({"H", "host"})) {
      if (address.starts_with("unix:///")) return address.substr(7);
    }
    return "/run/docker.sock";
  }
  if (std::string flag = process.Flag({"a", "address", "listen"}); !flag.empty()) return flag;
  if (process.Name() == "crio") return "/run/crio/crio.sock";
  const std::string config = ConfigFlag(host, process);
  // k3s's own has hidden its arguments, and is not started by its path.
  if (!kubelet.data_dir.empty() && process.arguments == Strings{"containerd"}) return kRancherSocket;
  const Json file =
      ParseToml(host.ReadAttribute(config.empty() ? std::end(kKnown)[-1].config : config)).value_or(Json());
  for (const Known& known : kKnown) {
    if (config == known.config) return Text(At(file, "grpc", "address"), known.socket);
  }
  return Text(At(file, "grpc", "address"),
              Text(At(file, "plugins", "io.containerd.server.v1.grpc", "address"), kStockSocket));
}

class Search {
 public:
  Search(const host::Host& host, const Kubelet& kubelet) : host_(host), kubelet_(kubelet) {
    for (host::Process& process : host::FindProcesses(host, {"containerd", "crio", "dockerd"})) {
      std::string socket = SocketOf(host, process, kubelet);
      running_.emplace_back(std::move(socket), std::move(process));
    }
  }

  // The kubelet's socket, where the kubelet does not say. Empty if there is no sign of one.
  [[nodiscard]] std::string Guess(const StringMap& named) const {
    Strings sockets;
    for (const auto& [runtime, socket] : named) sockets.push_back(socket);
    for (const Known& known : kKnown) sockets.emplace_back(known.socket);
    for (const std::string& socket : sockets) {
      if (host::ListenerOf(host_, socket)) return socket;
    }
    for (const std::string& socket : sockets) {
      if (Serving(socket).pid != 0 && !IsDockers(socket)) return socket;
    }
    for (const Runtime runtime : {Runtime::kDocker, Runtime::kCrio, Runtime::kContainerd}) {
      for (const auto& [socket, process] : running_) {
        if (process.Name() == cri::ProgramOf(runtime)) return socket;
      }
    }
    for (const Known& known : kKnown) {
      const bool has_files = host_.Exists(known.runtime == Runtime::kCrio ? DirName(known.config) : known.config);
      if (host_.Exists(known.socket) || (has_files && known.runtime != Runtime::kDocker)) return known.socket;
    }
    return host_.Exists("/etc/docker/daemon.json") ? "/run/docker.sock" : "";
  }

  [[nodiscard]] Location At(const std::string& socket) const {
    const Result<pid_t> listener = host::ListenerOf(host_, socket);
    Location found{RuntimeBehind(socket), socket, Serving(socket), "", listener || !kubelet_.socket.empty()};
    // PID 1 is only who made the socket. Under --host-root a PID may be another machine's, so its name must fit too.
    if (host::Process peer = host::ReadProcess(host_, listener.value_or(0)); peer.Name() == "crio") {
      found.runtime = Runtime::kCrio;
      found.process = std::move(peer);
    } else if (peer.Name() == "containerd") {
      found.runtime = Runtime::kContainerd;
      found.process = std::move(peer);
    }
    if (found.runtime == Runtime::kDocker) std::tie(found.socket, found.process) = Docker();
    found.config_path = ConfigFlag(host_, found.process);
    if (found.config_path.empty()) found.config_path = UsualConfig(found);
    return found;
  }

 private:
  [[nodiscard]] host::Process Serving(std::string_view socket) const {
    for (const auto& [address, process] : running_) {
      if (IsSamePath(host_, address, socket)) return process;
    }
    return {};
  }

  [[nodiscard]] std::pair<std::string, host::Process> Docker() const {
    for (const auto& each : running_) {
      if (each.second.Name() == "dockerd") return each;
    }
    return {"/run/docker.sock", {}};
  }

  // Docker's packages ship containerd with its CRI turned off.
  [[nodiscard]] bool IsDockers(std::string_view socket) const {
    const Json file = ParseToml(host_.ReadAttribute(std::end(kKnown)[-1].config)).value_or(Json());
    return socket == kStockSocket && Docker().second.pid != 0 &&
           Contains(Items(greenlight::At(file, "disabled_plugins")), "cri");
  }

  [[nodiscard]] std::string UsualConfig(const Location& found) const {
    if (!kubelet_.data_dir.empty() && IsSamePath(host_, found.socket, kRancherSocket)) {
      return JoinPath(kubelet_.data_dir, "agent/etc/containerd/config.toml");
    }
    std::string fallback;
    for (const Known& known : kKnown) {
      if (known.runtime != found.runtime) continue;
      fallback = known.config;
      if (IsSamePath(host_, found.socket, known.socket) && host_.Exists(DirName(known.config))) break;
    }
    return fallback;
  }

  const host::Host& host_;
  const Kubelet& kubelet_;
  std::vector<std::pair<std::string, host::Process>> running_;  // Each with its socket.
};

}  // namespace

bool IsSamePath(const host::Host& host, std::string_view one, std::string_view other) {
  const auto real = [&](std::string_view path) {
    return host.Canonical(path.substr(path.starts_with("/var/run/") ? 4 : 0));
  };
  return real(one) == real(other);
}

Location Locate(const host::Host& host, const Kubelet& kubelet, const StringMap& named_sockets) {
  const Search search(host, kubelet);
  const std::string socket = kubelet.socket.empty() ? search.Guess(named_sockets) : kubelet.socket;
  return socket.empty() ? Location() : search.At(socket);
}

}  // namespace greenlight::runtime
