#include "inject/oci_config.h"

#include <sys/sysmacros.h>

#include "base/json_fields.h"

namespace greenlight::inject {
namespace {

bool HasEntry(const Json& list, std::string_view key, std::string_view value) {
  return std::ranges::any_of(Items(list), [&](const Json& entry) { return Text(At(entry, key)) == value; });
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
  JsonObject device = {{"type", S_ISBLK(status.st_mode) ? "b" : "c"},
                       {"major", major(status.st_rdev)},
                       {"minor", minor(status.st_rdev)}};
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

void RemoveToolkitHook(Json& config) {
  if (Items(At(config, "hooks", "prestart")).empty()) return;
  JsonArray kept;
  for (const Json& hook : Items(At(config, "hooks", "prestart"))) {
    const std::string path = Text(At(hook, "path"));
    if (!path.ends_with("/nvidia-container-runtime-hook") && !path.ends_with("/nvidia-container-toolkit"))
      kept.push_back(hook);
  }
  Make(config, "hooks", "prestart") = std::move(kept);
}

}  // namespace

Result<> ApplyEdits(Json& config, const cdi::Edits& edits, const StatFunction& stat_of) {
  for (const std::string& assignment : edits.environment) SetVariable(config, assignment);
  for (const cdi::DeviceNode& node : edits.device_nodes) {
    AddDevice(config, node.path, TRY(stat_of(node.host_path.empty() ? node.path : node.host_path)));
  }
  for (const cdi::Mount& mount : edits.mounts) {
    if (HasEntry(At(config, "mounts"), "destination", mount.container_path)) continue;
    Append(Make(config, "mounts"), JsonObject{{"destination", mount.container_path},
                                              {"source", mount.host_path},
                                              {"type", mount.type.value_or("bind")},
                                              {"options", ToJson(mount.options)}});
  }
  for (const cdi::Hook& hook : edits.hooks) {
    // With no environment of its own, a hook would get the container's, loader variables included.
    const Strings environment = hook.environment.empty() ? Strings{"NVIDIA_CTK_DEBUG=false"} : hook.environment;
    const Json entry = JsonObject{{"path", hook.path}, {"args", ToJson(hook.arguments)}, {"env", ToJson(environment)}};
    if (!Contains(Items(At(config, "hooks", hook.stage)), entry)) Append(Make(config, "hooks", hook.stage), entry);
    RemoveToolkitHook(config);
  }
  return {};
}

}  // namespace greenlight::inject
