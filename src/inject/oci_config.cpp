#include "inject/oci_config.h"

#include <sys/sysmacros.h>

#include "base/json_fields.h"

namespace greenlight::inject {
namespace {

bool HasEntry(const Json& list, std::string_view key, std::string_view value) {
  return std::ranges::any_of(Items(list), [&](const Json& entry) { return Text(At(entry, key)) == value; });
}

// The last of its name counts, as it does for the process.
std::string Variable(const Json& config, std::string_view name) {
  const std::string prefix = Format("{}=", name);
  std::string value;
  for (const Json& entry : Items(At(config, "process", "env"))) {
    if (const std::string text = Text(entry); text.starts_with(prefix)) value = text.substr(prefix.size());
  }
  return value;
}

void SetVariable(Json& config, const std::string& assignment) {
  JsonArray kept;
  for (const Json& entry : Items(At(config, "process", "env"))) {
    if (!Text(entry).starts_with(assignment.substr(0, assignment.find('=') + 1))) kept.push_back(entry);
  }
  kept.emplace_back(assignment);
  Make(config, "process", "env") = std::move(kept);
}

void AddDevice(Json& config, const std::string& path, const struct stat& status) {
  JsonObject device = {{"type", "c"}, {"major", major(status.st_rdev)}, {"minor", minor(status.st_rdev)}};
  JsonObject rule = device;
  rule["allow"] = true;
  rule["access"] = "rwm";
  Append(Make(config, "linux", "resources", "devices"), std::move(rule));
  if (HasEntry(At(config, "linux", "devices"), "path", path)) return;
  device["path"] = path;
  device["fileMode"] = status.st_mode & 0777U;
  // The container's user owns it, so that a strict mode on the host does not lock that user out.
  device["uid"] = Number(At(config, "process", "user", "uid"));
  device["gid"] = Number(At(config, "process", "user", "gid"));
  Append(Make(config, "linux", "devices"), std::move(device));
}

}  // namespace

std::optional<Strings> RequestedGpus(const Json& config, bool accept_unprivileged) {
  Strings names = Split(Variable(config, cdi::kVisibleDevices), ",");
  if (names.empty() || Contains(names, "void")) return std::nullopt;
  if (!Contains(Items(At(config, "process", "capabilities", "bounding")), "CAP_SYS_ADMIN")) {
    // With the control node it has had its allocation, and may not talk itself into more.
    if (!accept_unprivileged || HasEntry(At(config, "linux", "devices"), "path", "/dev/nvidiactl")) return std::nullopt;
  }
  for (std::string& name : names) {
    if (name.contains("nvidia.com/gpu=")) name.erase(0, name.find('=') + 1);
    if (name == "all") return Strings{"all"};
    if (name == "none") return Strings();
  }
  return names;
}

Result<> ApplyEdits(Json& config, const cdi::Edits& edits, const StatFunction& stat_of) {
  for (const std::string& assignment : edits.environment) SetVariable(config, assignment);
  for (const cdi::DeviceNode& node : edits.device_nodes) AddDevice(config, node.path, TRY(stat_of(node.host_path)));
  for (const cdi::Mount& mount : edits.mounts) {
    if (HasEntry(At(config, "mounts"), "destination", mount.container_path)) continue;
    Append(Make(config, "mounts"), JsonObject{{"destination", mount.container_path},
                                              {"source", mount.host_path},
                                              {"type", "bind"},
                                              {"options", ToJson(mount.options)}});
  }
  for (const cdi::Hook& hook : edits.hooks) {
    Append(Make(config, "hooks", hook.stage),
           JsonObject{{"path", hook.path}, {"args", ToJson(hook.arguments)}, {"env", ToJson(hook.environment)}});
  }
  return {};
}

}  // namespace greenlight::inject
