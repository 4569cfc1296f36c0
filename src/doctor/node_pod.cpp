#include "doctor/node_pod.h"

namespace greenlight::doctor {
namespace {

constexpr Duration kStartTime = 1min;

// Kubernetes expands $(NAME) in a command, and takes $$ for a dollar.
Json Literally(const Strings& command) {
  Json words;
  for (const std::string& word : command) {
    std::string escaped;
    for (const char letter : word) escaped.append(letter == '$' ? 2 : 1, letter);
    Append(words, Json(escaped));
  }
  return words;
}

Json TwinOf(const Errand& errand) {
  const Json& original = errand.pod;
  const auto keep_host = [](const Json& list) {
    Json kept;
    for (const Json& item : Items(list)) {
      if (At(item, "name") == "host" || At(item, "name") == "tmp") Append(kept, item);
    }
    return kept;
  };
  Json pod = JsonObject{{"apiVersion", "v1"}, {"kind", "Pod"}};
  Make(pod, "metadata", "generateName") = "greenlight-run-";
  Make(pod, "metadata", "labels", "sidecar.istio.io/inject") = "false";
  Make(pod, "metadata", "ownerReferences") =
      kube::Reference{kube::Pods(), kube::NameOf(original), kube::UidOf(original)}.AsOwners();
  Json& spec = Make(pod, "spec");
  for (const char* key :
       {"nodeName", "tolerations", "imagePullSecrets", "serviceAccountName", "securityContext", "hostPID"}) {
    Make(spec, key) = At(original, "spec", key);
  }
  Make(spec, "automountServiceAccountToken") = false;
  Make(spec, "restartPolicy") = "Never";
  Make(spec, "activeDeadlineSeconds") = errand.longest / 1s;
  Make(spec, "terminationGracePeriodSeconds") = 1;
  Make(spec, "volumes") = keep_host(At(original, "spec", "volumes"));
  for (const Json& source : Items(At(original, "spec", "containers"))) {
    if (Text(At(source, "name")) != errand.container) continue;
    Json container =
        JsonObject{{"command", Literally(errand.command)}, {"volumeMounts", keep_host(At(source, "volumeMounts"))}};
    for (const char* key : {"name", "image", "imagePullPolicy", "securityContext", "resources"})
      Make(container, key) = At(source, key);
    Append(Make(spec, "containers"), container);
  }
  return pod;
}

// The container's state, once it has one of those.
Result<Json> AwaitState(kube::Client& client, const kube::Reference& pod, const Strings& states,
                        const std::stop_token& stop) {
  std::string why = "the kubelet has not taken it up";
  for (const auto deadline = Steady::now() + kStartTime; Steady::now() < deadline && Sleep(200ms, stop);) {
    const Json live = TRY(client.Get(pod.resource, pod.name));
    for (const Json& status : Items(At(live, "status", "containerStatuses"))) {
      for (const std::string& state : states) {
        if (const Json& found = At(status, "state", state); !found.is_null()) return found;
      }
      why = Text(At(status, "state", "waiting", "message"), Text(At(status, "state", "waiting", "reason")));
    }
    if (At(live, "status", "phase") == "Failed")
      return Fail(ErrorKind::kOther, "{}", Text(At(live, "status", "message"), why));
  }
  return Fail(ErrorKind::kTimeout, "{}", stop.stop_requested() ? "interrupted" : "its pod did not run: " + why);
}

Result<int> FollowPod(kube::Client& client, const kube::Reference& pod, const Errand& errand,
                      const std::function<void(std::string_view)>& on_output, const std::stop_token& stop) {
  TRY(AwaitState(client, pod, {"running", "terminated"}, stop));
  const auto pass_on = [&](std::string_view data) {
    on_output(data);
    return true;
  };
  TRY(client.Send({.path = pod.resource.Path(pod.name) + "/log?follow=true&container=" + errand.container,
                   .deadline = errand.longest,
                   .silence_limit = errand.longest,
                   .on_data = pass_on,
                   .stop = stop}));
  return Number(At(TRY(AwaitState(client, pod, {"terminated"}, stop)), "exitCode"));
}

}  // namespace

Result<Json> FindAgent(kube::Client& client, const std::string& node) {
  TRY(client.Get(kube::Nodes(), node));
  const JsonArray agents =
      TRY(client.ListAll(kube::Pods(), {.labels = "app=greenlight-agent", .fields = "spec.nodeName=" + node}));
  if (agents.empty()) {
    return Fail(ErrorKind::kNotFound, "no agent runs on {}: it has no GPU, or `greenlight status` says why not", node);
  }
  return agents[0];
}

Result<int> RunBeside(kube::Client& client, const Errand& errand,
                      const std::function<void(std::string_view)>& on_output, const std::stop_token& stop) {
  const kube::Resource pods = kube::Pods().In(Text(At(errand.pod, "metadata", "namespace")));
  const Json created = TRY(client.Create(pods, TwinOf(errand)));
  const kube::Reference pod{pods, kube::NameOf(created), kube::UidOf(created)};
  Result<int> status = FollowPod(client, pod, errand, on_output, stop);
  TRY(client.Delete(pod));
  return status;
}

}  // namespace greenlight::doctor
