#include "runtime/kubelet.h"

#include "base/yaml.h"
#include "host/processes.h"

namespace greenlight::runtime {
namespace {

Json ReadYaml(const host::Host& host, const std::string& path) {
  return ParseYaml(host.ReadAttribute(path)).value_or(Json());
}

// kubelite reads the kubelet's flags from a file, with the snap's variables in it.
host::Process KubeliteArguments(const host::Host& host, const host::Process& process) {
  host::Process kubelet{process.pid, {"kubelet"}};
  const std::string file = process.Flag({"kubelet-args-file"});
  for (std::string& word :
       Split(host.ReadAttribute(file.empty() ? "/var/snap/microk8s/current/args/kubelet" : file), " \n")) {
    for (const auto& [name, value] :
         StringMap{{"${SNAP_COMMON}", "/var/snap/microk8s/common"}, {"${SNAP_DATA}", "/var/snap/microk8s/current"}}) {
      if (const size_t at = word.find(name); at != std::string::npos) word.replace(at, name.size(), value);
    }
    kubelet.arguments.push_back(std::move(word));
  }
  return kubelet;
}

Kubelet FromFlags(const host::Host& host, const host::Process& process) {
  Kubelet kubelet{process.Flag({"container-runtime-endpoint"}), process.Flag({"root-dir"})};
  if (process.Flag({"container-runtime"}) == "docker") kubelet.socket = "/run/dockershim.sock";
  if (!kubelet.socket.empty()) return kubelet;
  Strings files = {process.Flag({"config"})};
  if (const std::string folder = process.Flag({"config-dir"}); !folder.empty()) {
    std::ranges::copy(host.Glob(JoinPath(folder, "*.conf")), std::back_inserter(files));
  }
  for (const std::string& file : files) {
    kubelet.socket = Text(At(ReadYaml(host, file), "containerRuntimeEndpoint"), kubelet.socket);
  }
  return kubelet;
}

// k3s hides its arguments, so its file and the place of its binary must tell.
Kubelet FromRancher(const host::Host& host, const host::Process& process) {
  const Json file = ReadYaml(host, Format("/etc/rancher/{}/config.yaml", process.Name()));
  const auto setting = [&](const std::string& name, const std::string& fallback) {
    return process.Flag({name}).empty() ? Text(At(file, name), fallback) : process.Flag({name});
  };
  const std::string binary = host.ReadLink(Format("/proc/{}/exe", process.pid));
  const size_t data = binary.rfind("/data/");
  Kubelet kubelet{
      .socket = setting("container-runtime-endpoint", "/run/k3s/containerd/containerd.sock"),
      .data_dir = setting("data-dir", data == std::string::npos ? Format("/var/lib/rancher/{}", process.Name())
                                                                : binary.substr(0, data)),
  };
  if (process.HasSwitch("docker") || Flag(At(file, "docker")) || host.Exists("/run/k3s/cri-dockerd/cri-dockerd.sock")) {
    kubelet.socket = "/run/k3s/cri-dockerd/cri-dockerd.sock";
  }
  return kubelet;
}

// Whatever runs the kubelet, it listens in <root>/pod-resources.
std::string RootFromSockets(const host::Host& host) {
  for (const std::string& line : Split(host.ReadAttribute("/proc/1/net/unix"), "\n")) {
    const size_t end = line.find("/pod-resources/");
    if (end != std::string::npos) return line.substr(line.find('/'), end - line.find('/'));
  }
  return "";
}

}  // namespace

Kubelet FindKubelet(const host::Host& host) {
  Kubelet rancher;
  Kubelet own;
  for (const host::Process& process : host::FindProcesses(host, {"kubelet", "kubelite", "hyperkube", "k3s", "rke2"})) {
    if (process.Name() == "kubelite") {
      own = FromFlags(host, KubeliteArguments(host, process));
    } else if (process.Name() == "kubelet" || Contains(process.arguments, "kubelet")) {
      own = FromFlags(host, process);
    } else if (Contains(process.arguments, "server") || Contains(process.arguments, "agent")) {
      rancher = FromRancher(host, process);
    }
  }
  Kubelet kubelet{own.socket.empty() ? rancher.socket : own.socket, own.root, rancher.data_dir};
  if (kubelet.socket.starts_with("unix://")) kubelet.socket.erase(0, 7);
  if (kubelet.root.empty()) kubelet.root = RootFromSockets(host);
  return kubelet;
}

}  // namespace greenlight::runtime
