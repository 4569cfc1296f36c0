#include "runtime/distribution.h"

#include "host/identity.h"

namespace greenlight::runtime {

Distribution Recognize(const host::Host& host, const Location& location) {
  const std::string& config = location.config_path;
  if (config.ends_with("/agent/etc/containerd/config.toml")) {
    const bool rke2 = config.contains("/rke2/") || (!config.contains("/k3s/") && host.Exists("/etc/rancher/rke2"));
    return rke2 ? Distribution::kRke2 : Distribution::kK3s;
  }
  if (config.contains("/microk8s/")) return Distribution::kMicroK8s;
  if (config.contains("/k0s/")) return Distribution::kK0s;

  const StringMap os = host::ReadIdentity(host).os_release;
  const std::string_view id = Lookup(os, "ID");
  if (id == "talos") return Distribution::kTalos;
  if (id == "bottlerocket") return Distribution::kBottlerocket;
  if (id == "rhcos" || id == "scos" || os.contains("OPENSHIFT_VERSION")) return Distribution::kOpenShift;
  if (config.ends_with("-kops.toml") || host.Exists("/opt/kops")) return Distribution::kKops;
  if (host.Exists("/home/kubernetes")) return Distribution::kGke;
  return host.Exists("/etc/eks") ? Distribution::kEks : Distribution::kStock;
}

}  // namespace greenlight::runtime
