#include "fleet/tenants.h"

#include "api/names.h"
#include "base/json_fields.h"
#include "fleet/views.h"

namespace greenlight::fleet {
namespace {

constexpr const char* kClients[] = {"client", "nvsm", "dcgm", "dcgm-exporter"};
constexpr std::string_view kPaused = "paused-for-";

bool AsksForGpuResource(const Json& spec, const std::map<std::string, int>& resources) {
  for (const char* list : {"initContainers", "containers"}) {
    for (const Json& container : Items(At(spec, list))) {
      for (const auto& [name, amount] : Members(At(container, "resources", "limits"))) {
        if (amount != "0" && (api::IsGpuResource(name) || resources.contains(name))) return true;
      }
    }
  }
  return false;
}

}  // namespace

Tenant ReadTenant(const Json& pod, const std::map<std::string, int>& resources) {
  const Json& spec = At(pod, "spec");
  Tenant tenant{
      .reference = {kube::Pods().In(Text(At(pod, "metadata", "namespace"))), kube::NameOf(pod), kube::UidOf(pod)},
      .labels = FromJson<StringMap>(At(pod, "metadata", "labels")),
      .uses_gpu = AsksForGpuResource(spec, resources),
      .has_empty_dir = std::ranges::any_of(Items(At(spec, "volumes")),
                                           [](const Json& each) { return !At(each, "emptyDir").is_null(); }),
      .deleting = !At(pod, "metadata", "deletionTimestamp").is_null(),
      .admitted = !At(pod, "status", "startTime").is_null(),
      .is_ours = !At(pod, "metadata", "labels", kRoleLabel).is_null(),
  };
  for (const Json& owner : Items(At(pod, "metadata", "ownerReferences"))) {
    if (At(owner, "kind") == "DaemonSet") tenant.daemon_set = Text(At(owner, "name"));
    tenant.has_controller |= Flag(At(owner, "controller"));
    tenant.is_fixture |= At(owner, "kind") == "DaemonSet" || At(owner, "kind") == "Node";
  }
  for (const char* client : kClients)
    tenant.is_client |=
        tenant.is_fixture && !At(spec, "nodeSelector", Format("{}{}", api::kDeployLabelPrefix, client)).is_null();
  return tenant;
}

Result<Tenants> ListTenants(kube::Client& client, const std::string& node, const std::map<std::string, int>& resources,
                            const std::string& selector) {
  Tenants tenants;
  TRY(client.List(kube::Pods(),
                  {.labels = selector,
                   .fields = Format("spec.nodeName={},status.phase!=Succeeded,status.phase!=Failed", node),
                   .cached = true},
                  [&](const Json& pod) { tenants.push_back(ReadTenant(pod, resources)); }));
  return tenants;
}

Result<> Evict(kube::Client& client, const Tenant& tenant) {
  if (tenant.deleting) return {};
  const kube::Reference& pod = tenant.reference;
  Json eviction = kube::Resource{"policy/v1", "Eviction", "", pod.resource.name_space}.NewObject(pod.name);
  Make(eviction, "deleteOptions", "preconditions", "uid") = pod.uid;
  const Result<Json> answer = client.Send({.method = "POST",
                                           .path = pod.resource.Path(pod.name) + "/eviction",
                                           .body = Serialize(eviction),
                                           .patient = false});
  if (answer || FailedWith(answer, ErrorKind::kNotFound) || FailedWith(answer, ErrorKind::kConflict)) return {};
  return Fail(answer.error().While(tenant.Name()));
}

// As upstream's: "true" is replaced, "false" stays, and any other value gets a suffix.
void PauseClients(StringMap& labels, std::string_view why) {
  for (const char* client : kClients) {
    const auto label = labels.find(Format("{}{}", api::kDeployLabelPrefix, client));
    if (label == labels.end() || label->second == "false" || label->second.contains(kPaused)) continue;
    const std::string paused = Format("{}{}{}", label->second == "true" ? "" : label->second + "_", kPaused, why);
    if (paused.size() <= 63 && !label->second.empty()) label->second = paused;
  }
}

void ResumeClients(StringMap& labels) {
  for (auto& [key, value] : labels) {
    const size_t at = key.starts_with(api::kDeployLabelPrefix) ? value.find(kPaused) : std::string::npos;
    if (at != std::string::npos) value = at == 0 ? "true" : value.substr(0, at - 1);
  }
}

}  // namespace greenlight::fleet
