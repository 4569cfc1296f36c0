// Signs that are no fault: what they tell goes into fixes, or speaks for or against a fault.
#include "base/clock.h"
#include "finding/catalogue.h"
#include "signature/rule.h"

namespace greenlight::signature {
namespace {

std::optional<Strings> ReadNode(const Place& place) {
  return Capture(
      place.Near(2, 200),
      R"(^(?s:.{0,2}?)(?:\b(?-i:Node): ([a-z0-9][\w.-]*)/|\bnodeName"?: "?([a-z0-9][\w.-]*)|Successfully assigned \S+ to ([\w.-]*\w)|)"
      R"(describe nodes? ([a-z0-9][\w.-]*)|(?-i:Name): ([\w.-]+)\s(?-i:Roles):))");
}

std::optional<Strings> ReadReasonCode(const Place& place) {
  std::optional<Strings> code =
      CaptureLast(place.Near(50, 45),
                  R"((?-i:\b([A-Z]\w+) \(error\)|\berror ([A-Z]\w+): |GPUReady False [^\n]*?\b([A-Z][a-z]+[A-Z]\w+)))");
  return code && IsKnownReason(code->front()) ? code : std::nullopt;
}

constexpr char kAgeOfPod[] = R"(Init:\S+ \d+ (?:\([^)]*\) )?(\d[\ddhmsy]*[dhmsy])\b)";

constexpr Sign kContextSigns[] = {
    {kCommandSign, "kubectl|journalctl|sudo|dmesg", nullptr, nullptr, R"(kubectl\.kubernetes\.io)"},
    {.name = kNodeSign,
     .phrase =
         R"(node [a-z0-9]{1,60}? \d{4,12}|node name|successfully assigned|describe nodes?|name [a-z0-9]{1,60}? roles)",
     .read = ReadNode},
    {kDriverSign,
     R"(driver version \d{5}|usr src nvidia \d{5}|dkms nvidia(srv|current)? \d{5}|kernel module (for x8664)? \d{5}|nvidia driver \d{5})",
     R"((?:driver version:? |/nvidia(?:-srv|-current)?[-/]|Kernel Module (?:for \w+ )?|/driver:)(\d{3}\.\d+(?:\.\d+)?))"},
    {kKernelSign, R"(kernel version \d{3}|lib modules \d{3}|linux headers \d{3})",
     R"((?:kernel[ -]version(?:\.full=|:? )|/lib/modules/|linux-headers-)(\d+\.\d+\.\d+[\w.+-]*\w))"},
    {"system",
     R"(ubuntu \d\d 04|debian (gnu linux)? \d|centos (linux)? \d|rhel \d|red hat enterprise linux \d|rocky (linux)? \d|rhcos \d|el\d{1,3} x8664)",
     R"(\b(ubuntu|debian|centos|rhel|rocky|rhcos|Red Hat)[a-z/ ]{0,18}(\d+(?:\.\d+)?)|\.(el)(\d+))"},
    {"pci_id", "pci id 10de", R"(10de:([0-9a-f]{4}))"},
    {"namespace", "kubectl n|namespace (gpu|nvidia)|n (nvidia)? gpu operator",
     R"((?: -n |Namespace: |--namespace[= ])([a-z0-9-]*(?:gpu|nvidia)[a-z0-9-]*))"},
    {"k3s", R"(k3s\d|rancher k3s|run k3s|k3s (agent|service|server|cluster))"},
    {"rke2", "rke2"},
    {"k0s", "k0s", nullptr, R"(\bk0s\b)"},
    {"microk8s", "microk8s"},
    {"kops", "kops", nullptr, R"(\bkops\b)"},
    {"openshift", "openshift|rhcos", nullptr, R"(\boc |openshift \d|rhcos|driver-toolkit-ctr|openshift\.io)"},
    {"nvidia", "nvidia|nvrm|gpu operator|dcgm|node feature discovery"},
    {"operator",
     "gpu operator|cluster ?policy|nvidia operator validator|nvidia driver daemonset|nvidia container toolkit "
     "daemonset"},
    {"greenlight", "greenlight (agent|status|gpu|operator)"},
    {"installer",
     "updating the package cache|nvidia software installer|starting installation of nvidia|nvidia driver "
     "(ctr|daemonset)|"
     "resolving linux kernel version|checking nvidia driver packages|k8s driver manager|unloading nvidia driver"},
    {"host_build", "var lib dkms nvidia|nvidia installer log|dkms (status|install|autoinstall)"},
    {"installing",
     "compiling nvidia driver|installing linux kernel headers|installing nvidia driver kernel|"
     "nvidia driver daemonset [a-z0-9]{0,40}? 0 [1-4] (running|podinitializing|containercreating|init 0)"},
    {"installed", "done now waiting for signal"},
    {"driver_pod_failing",
     "nvidia driver daemonset [a-z0-9]{0,40}? [0-3] [1-4] (init)? (crash|error|imagepull|errimage)"},
    {"validated",
     "all validations are successful|nvidia operator validator [a-z0-9]{5} 1 1 running|nvidia cuda validator "
     "[a-z0-9]{5} 0 1 completed"},
    {"waiting_pod", R"((daemonset|validator|discovery|exporter) [a-z0-9]{5} 0 \d init)", kAgeOfPod},
    {"smi_works", R"(nvidia smi \d{5,9} driver version|gpu \d (nvidia|tesla) [a-z0-9]{2,40}? uuid gpu)"},
    {.name = "reason_code",
     .phrase = "(pending|failed|missing|found|running|loaded|invalid|incompatible|mismatch|conflict|rejected|"
               "unreachable|denied|stuck|wrong|installed|tolerated|module|driver|bus|responding|answering|incomplete|"
               "initialized|registered|memory|ready|policy) error|"
               "error "
               "(driver|gpu|runtime|fabric|kernel|host|cuda|pod|plugin|nouveau|secure|package|workload)|gpuready false",
     .read = ReadReasonCode},
};

std::string FirstDetail(const Signs& signs, std::string_view name, size_t index = 0) {
  const Sightings none;
  return Case{none, signs}.Detail(name, index);
}

compat::System SystemFrom(const Signs& signs) {
  const std::string id = Lower(FirstDetail(signs, "system"));
  return {id == "red hat" || id == "el" ? "rhel" : id, FirstDetail(signs, "system", 1)};
}

Install InstallFrom(const Signs& signs) {
  if (signs.contains("greenlight")) return Install::kGreenlight;
  if (signs.contains("operator") || signs.contains("installer")) return Install::kNvidiaOperator;
  return signs.contains("host_build") ? Install::kHost : Install::kUnknown;
}

}  // namespace

Chapter ContextChapter() { return {kContextSigns, {}}; }

Context ContextFrom(const Signs& signs, Context known) {
  const auto complete = [](std::string& value, const std::string& seen) {
    if (value.empty()) value = seen;
  };
  if (const auto nodes = signs.find(kNodeSign); nodes != signs.end() && nodes->second.nodes.size() == 1) {
    complete(known.node, *nodes->second.nodes.begin());
  }
  complete(known.driver.version, FirstDetail(signs, kDriverSign));
  complete(known.kernel, FirstDetail(signs, kKernelSign));
  complete(known.name_space, FirstDetail(signs, "namespace"));
  for (const char* name : {"rke2", "k3s", "k0s", "microk8s", "kops", "openshift"}) {
    if (signs.contains(name)) complete(known.distribution, name);
  }
  if (known.system.id.empty()) known.system = SystemFrom(signs);
  if (known.install == Install::kUnknown) known.install = InstallFrom(signs);
  if (const std::string id = Lower(FirstDetail(signs, "pci_id")); known.device_ids.empty() && !id.empty())
    known.device_ids = {id};
  return known;
}

std::optional<std::int64_t> LongestAge(const Sightings* seen) {
  const std::map<char, std::int64_t> seconds_in = {{'s', 1}, {'m', 60}, {'h', 3600}, {'d', 86'400}, {'y', 31'536'000}};
  std::optional<std::int64_t> longest;
  for (size_t i = 0; seen != nullptr && i < seen->samples.size(); ++i) {
    const std::string age = Lower(seen->samples[i].Detail(0));
    std::int64_t seconds = 0;
    for (size_t at = 0, unit = 0; (unit = age.find_first_of("smhdy", at)) != std::string::npos; at = unit + 1) {
      seconds +=
          std::min<std::int64_t>(ParseInt(age.substr(at, unit - at)).value_or(0), 1'000'000) * seconds_in.at(age[unit]);
    }
    if (!age.empty()) longest = std::max(longest.value_or(0), seconds);
  }
  return longest;
}

bool IsStillComingUp(const Case& found) {
  const auto age = std::max(LongestAge(&found.primary), LongestAge(found.Find("waiting_pod")));
  const bool installing = found.Has("installing") && !found.Has("installed") && !found.Has("driver_pod_failing");
  const bool came_up = found.Has("validated") && !found.Has("waiting_pod");
  if (!age) return installing || came_up;
  return *age < (installing || came_up ? 15min : 5min) / 1s && !found.Has("driver_pod_failing");
}

}  // namespace greenlight::signature
