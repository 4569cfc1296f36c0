#include "doctor/describe.h"

#include "base/json_fields.h"
#include "kube/resource.h"
#include "report/terminal.h"

namespace greenlight::doctor {
namespace {

Duration Since(const Json& time, WallTime now) {
  return std::chrono::floor<Duration>(now - ParseTime(Text(time)).value_or(now));
}

std::string Spoken(Duration age) {
  const std::int64_t seconds = std::max<std::int64_t>(age / 1s, 0);
  if (seconds < 120) return Format("{}s", seconds);
  return seconds < 10'800 ? Format("{}m", seconds / 60) : Format("{}h", seconds / 3600);
}

std::string ReasonOf(const Json& status) {
  return Text(At(status, "state", "waiting", "reason"), Text(At(status, "state", "terminated", "reason")));
}

std::string StateOf(const Json& pod) {
  const JsonArray& starters = Items(At(pod, "status", "initContainerStatuses"));
  for (size_t i = 0; i < starters.size(); ++i) {
    const std::string why = ReasonOf(starters[i]);
    if (why == "Completed") continue;
    return why.empty() || why == "PodInitializing" ? Format("Init:{}/{}", i, starters.size()) : "Init:" + why;
  }
  for (const Json& status : Items(At(pod, "status", "containerStatuses"))) {
    if (std::string why = ReasonOf(status); !why.empty()) return why;
  }
  return Text(At(pod, "status", "reason"), Text(At(pod, "status", "phase")));
}

std::string Field(std::string_view indent, std::string_view name, const std::string& value) {
  return value.empty() ? "" : Format("{}{:<14} {}\n", indent, Format("{}:", name), value);
}

std::string DescribeState(std::string_view name, const Json& state) {
  std::string text;
  for (const auto& [kind, details] : Members(state)) {
    text += Field("    ", name, kind) + Field("      ", "Reason", Text(At(details, "reason"))) +
            Field("      ", "Message", Text(At(details, "message"))) +
            Field("      ", "Exit Code", Spelling(At(details, "exitCode")));
  }
  return text;
}

std::string Pairs(const Json& map, std::string_view joint) {
  Strings pairs;
  for (const auto& [key, value] : Members(map))
    pairs.push_back(Format("{}{}{}", std::string_view(key), joint, Spelling(value)));
  return Join(pairs, "\n               ");
}

std::string Taints(const Json& list, bool tolerations) {
  Strings lines;
  for (const Json& each : Items(list)) {
    const std::string value = Text(At(each, "value"));
    lines.push_back(Format("{}{}{}:{}{}", Text(At(each, "key")), value.empty() ? "" : "=", value,
                           Text(At(each, "effect")), tolerations ? " op=" + Text(At(each, "operator"), "Equal") : ""));
  }
  return Join(lines, "\n               ");
}

}  // namespace

JsonArray ContainerStatuses(const Json& pod) {
  JsonArray statuses = Items(At(pod, "status", "initContainerStatuses"));
  for (const Json& status : Items(At(pod, "status", "containerStatuses"))) statuses.push_back(status);
  return statuses;
}

std::string PodTable(const JsonArray& pods, WallTime now) {
  std::vector<Strings> rows = {{"NAME", "READY", "STATUS", "RESTARTS", "AGE", "NODE"}};
  for (const Json& pod : pods) {
    std::int64_t restarts = 0;
    for (const Json& status : ContainerStatuses(pod)) restarts += Number(At(status, "restartCount"));
    const auto ready = std::ranges::count_if(Items(At(pod, "status", "containerStatuses")),
                                             [](const Json& each) { return Flag(At(each, "ready")); });
    rows.push_back({kube::NameOf(pod), Format("{}/{}", ready, Items(At(pod, "spec", "containers")).size()),
                    StateOf(pod), std::to_string(restarts),
                    Spoken(Since(At(pod, "metadata", "creationTimestamp"), now)), Text(At(pod, "spec", "nodeName"))});
  }
  return report::Table(rows);
}

std::string NodeTable(const JsonArray& nodes) {
  std::vector<Strings> rows = {{"NAME", "READY", "VERSION", "OS-IMAGE", "KERNEL-VERSION", "CONTAINER-RUNTIME"}};
  for (const Json& node : nodes) {
    Strings& row = rows.emplace_back(Strings{kube::NameOf(node), Text(At(kube::ConditionOf(node, "Ready"), "status"))});
    for (const char* key : {"kubeletVersion", "osImage", "kernelVersion", "containerRuntimeVersion"})
      row.push_back(Text(At(node, "status", "nodeInfo", key)));
  }
  return report::Table(rows);
}

std::string DaemonSetTable(const JsonArray& daemon_sets) {
  std::vector<Strings> rows = {{"NAME", "DESIRED", "CURRENT", "READY", "UP-TO-DATE", "AVAILABLE"}};
  for (const Json& set : daemon_sets) {
    Strings& row = rows.emplace_back(Strings{kube::NameOf(set)});
    for (const char* key : {"desiredNumberScheduled", "currentNumberScheduled", "numberReady", "updatedNumberScheduled",
                            "numberAvailable"}) {
      row.push_back(std::to_string(Number(At(set, "status", key))));
    }
  }
  return report::Table(rows);
}

std::string DescribePod(const Json& pod) {
  std::string text = Field("", "Name", kube::NameOf(pod)) +
                     Field("", "Namespace", Text(At(pod, "metadata", "namespace"))) +
                     Field("", "Node", Text(At(pod, "spec", "nodeName"))) + Field("", "Status", StateOf(pod)) +
                     Field("", "Message", Text(At(pod, "status", "message"))) + "Containers:\n";
  for (const Json& status : ContainerStatuses(pod)) {
    text += Format("  {}:\n", Text(At(status, "name"))) + Field("    ", "Image", Text(At(status, "image"))) +
            DescribeState("State", At(status, "state")) + DescribeState("Last State", At(status, "lastState"));
  }
  return text;
}

std::string DescribeNode(const Json& node) {
  const Json& info = At(node, "status", "nodeInfo");
  std::string text = Field("", "Name", kube::NameOf(node)) +
                     Field("", "Labels", Pairs(At(node, "metadata", "labels"), "=")) +
                     Field("", "Taints", Taints(At(node, "spec", "taints"), false)) + "Conditions:\n";
  for (const Json& condition : Items(At(node, "status", "conditions"))) {
    text += Format("  {}  {}  {}\n", Text(At(condition, "type")), Text(At(condition, "status")),
                   Text(At(condition, "reason")));
  }
  return text + Field("", "Capacity", Pairs(At(node, "status", "capacity"), ": ")) +
         Field("", "Allocatable", Pairs(At(node, "status", "allocatable"), ": ")) +
         Field("", "Kernel Version", Text(At(info, "kernelVersion"))) +
         Field("", "OS Image", Text(At(info, "osImage"))) +
         Field("", "Runtime", Text(At(info, "containerRuntimeVersion"))) +
         Field("", "Kubelet", Text(At(info, "kubeletVersion"))) + "\n";
}

std::string DescribeDaemonSet(const Json& daemon_set) {
  const Json& pod = At(daemon_set, "spec", "template", "spec");
  return Field("", "Name", kube::NameOf(daemon_set)) + Field("", "Node-Selector", Pairs(At(pod, "nodeSelector"), "=")) +
         Field("", "Tolerations", Taints(At(pod, "tolerations"), true));
}

Duration AgeOfEvent(const Json& event, WallTime now) {
  for (const Json* time :
       {&At(event, "series", "lastObservedTime"), &At(event, "lastTimestamp"), &At(event, "eventTime")}) {
    if (!time->is_null()) return Since(*time, now);
  }
  return Since(At(event, "metadata", "creationTimestamp"), now);
}

std::string DescribeEvent(const Json& event, WallTime now) {
  const std::int64_t count = Number(At(event, "count"));
  const std::string host = Text(At(event, "source", "host"));
  return Format("  {}  {}  {}{}  {}{}  {}/{}: {}\n", Text(At(event, "type")), Text(At(event, "reason")),
                Spoken(AgeOfEvent(event, now)),
                count > 1 ? Format(" (x{} over {})", count, Spoken(Since(At(event, "firstTimestamp"), now))) : "",
                Text(At(event, "source", "component"), Text(At(event, "reportingComponent"))),
                host.empty() ? "" : ", " + host, Lower(Text(At(event, "involvedObject", "kind"))),
                Text(At(event, "involvedObject", "name")), Printable(Text(At(event, "message"))));
}

}  // namespace greenlight::doctor
