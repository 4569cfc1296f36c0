// The device plugin's sharing configuration, and the MIG manager's layouts.
#include "check/document.h"
#include "signature/place.h"

namespace greenlight::check {
namespace {

constexpr int kMostMpsReplicas = 48;
constexpr int kSlicesOfAGpu = 7;

void ExpectOneOf(const Node& node, const Strings& choices) {
  for (const Node& item : node.value.is_array() ? node.Children() : std::vector<Node>{node}) {
    const std::string text = Spelling(item.value);
    if (item.value.is_null() || Contains(choices, text)) continue;
    const std::string meant = Nearest(text, choices);
    item.Reject(Format("{}: '{}' is not one of {}", node.path, text, Join(choices, ", ")),
                meant.empty() ? "" : Format("did you mean {}?", meant));
  }
}

void CheckReplicated(const Node& way, bool is_mps) {
  if (way.value.is_null()) return;
  if (Items(way["resources"].value).empty())
    way.Reject(Format("{} names no resource", way.path), "add `resources`, with a name and replicas for each");
  Strings names;
  for (const Node& resource : way["resources"].Children()) {
    const std::string name = Text(resource["name"].value);
    const std::string plain = name.starts_with("nvidia.com/") ? name.substr(name.find('/') + 1) : name;
    if (plain != "gpu" && !plain.starts_with("mig-")) {
      resource["name"].Reject(name.empty() ? "the resource has no name" : Format("no node has the resource '{}'", name),
                              "name nvidia.com/gpu, or nvidia.com/mig-<profile>");
    } else if (is_mps && plain != "gpu") {
      resource["name"].Reject("MPS cannot share MIG devices", "use timeSlicing for them");
    } else if (Contains(names, plain) && resource["devices"].value.is_null()) {
      resource["name"].Reject(Format("{} is there twice", name), "keep one entry, or give each its own `devices`");
    }
    names.push_back(plain);
    const std::int64_t replicas = Number(resource["replicas"].value);
    if (replicas < 2)
      resource["replicas"].Reject("replicas must be 2 or more",
                                  "raise it, or take the resource out to leave it unshared");
    if (is_mps && replicas > kMostMpsReplicas)
      resource["replicas"].Reject(Format("MPS takes at most {} replicas", kMostMpsReplicas));
  }
}

void CheckProfiles(const Node& profiles) {
  std::int64_t slices = 0;
  for (const auto& [name, count] : Members(profiles.value)) {
    const auto sizes = signature::Capture(name, R"(^(?-i:((?:\dc\.)?)(\d)g\.\d+gb(?:[+-](?:me|me\.all|gfx))*)$)");
    if (!sizes) {
      profiles[name].Reject(Format("'{}' is no MIG profile", std::string_view(name)),
                            "write it as 'nvidia-smi mig -lgip' does, such as 1g.10gb");
      continue;
    }
    if (Number(count) < 0) profiles[name].Reject("a count cannot be negative");
    slices += (sizes->at(0).empty() ? sizes->at(1)[0] - '0' : sizes->at(0)[0] - '0') *
              std::min<std::int64_t>(Number(count), 1000);
  }
  if (slices > kSlicesOfAGpu) {
    profiles.Reject(Format("these take {} compute slices, and no GPU has more than {}", slices, kSlicesOfAGpu),
                    "the counts are for each GPU; lower them");
  }
}

void CheckLayoutEntry(const Node& entry) {
  const Json& devices = entry["devices"].value;
  const bool indices = !Items(devices).empty() &&
                       std::ranges::all_of(Items(devices), [](const Json& each) { return Number(each, -1) >= 0; });
  if (devices != "all" && !indices) entry["devices"].Reject("`devices` must be `all`, or a list of GPU indices");
  const Json& enabled = entry["mig-enabled"].value;
  const Node profiles = entry["mig-devices"];
  if (enabled.is_null()) entry.Reject("the entry lacks `mig-enabled`", "add it, as true or false");
  if (enabled == true && profiles.value.is_null())
    entry.Reject("the entry lacks `mig-devices`", "add it; {} leaves the GPUs without instances");
  if (enabled == false && !Members(profiles.value).empty()) profiles.Reject("`mig-devices` needs `mig-enabled: true`");
  CheckProfiles(profiles);
  const Node filter = entry["device-filter"];
  for (const Node& each : filter.value.is_array() ? filter.Children() : std::vector<Node>{filter}) {
    if (each.value.is_null() || signature::Matches(Text(each.value), "^0x[0-9a-f]{4}10de(:0x[0-9a-f]{8})?$")) continue;
    each.Reject(Format("'{}' is no device filter", Spelling(each.value)),
                "write the PCI device and vendor in quotes, such as \"0x20B010DE\"");
  }
}

}  // namespace

void CheckSharing(const Node& config) {
  CheckKeys(config, "sharing");
  ExpectOneOf(config["version"], {"v1"});
  const Node flags = config["flags"];
  ExpectOneOf(flags["migStrategy"], {"none", "single", "mixed"});
  ExpectOneOf(flags["plugin"]["deviceListStrategy"], {"envvar", "volume-mounts", "cdi-annotations", "cdi-cri"});
  ExpectOneOf(flags["plugin"]["deviceIDStrategy"], {"uuid", "index"});
  ExpectOneOf(flags["plugin"]["sharedDevicesAllocationPolicy"], {"distributed", "packed"});
  const Node sharing = config["sharing"];
  CheckReplicated(sharing["timeSlicing"], /*is_mps=*/false);
  CheckReplicated(sharing["mps"], /*is_mps=*/true);
  if (!sharing["mps"].value.is_null() && flags["migStrategy"].value == "mixed")
    sharing["mps"].Reject("MPS does not work with the MIG strategy 'mixed'");
  config.passage.file.outcome.ignored.emplace_back("the device plugin's configuration");
}

void CheckMig(const Node& config) {
  CheckKeys(config, "mig", /*unknown_is_fatal=*/true);
  if (config["version"].value.is_null()) config.Reject("the file lacks `version: v1`", "add it");
  ExpectOneOf(config["version"], {"v1"});
  for (const Node& layout : config["mig-configs"].Children()) {
    if (Items(layout.value).empty()) layout.Reject(Format("{} has no entry", layout.path));
    for (const Node& entry : layout.value.is_array() ? layout.Children() : std::vector<Node>()) CheckLayoutEntry(entry);
  }
  config.passage.file.outcome.ignored.emplace_back("the MIG layouts");
}

}  // namespace greenlight::check
