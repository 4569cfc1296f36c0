#include "runtime/crio_config.h"

#include "runtime/toml.h"

namespace greenlight::runtime {

Result<transaction::FileEdit> EditCrio(const std::vector<ConfigFile>& files, const ConfigFile& drop_in,
                                       const Wanted& wanted, const std::string& live_default) {
  Json handlers;
  std::string default_name;
  for (const ConfigFile& file : files) {
    const Json runtime = At(TRY(ParseToml(file)), "crio", "runtime");
    default_name = Text(At(runtime, "default_runtime"), default_name);
    // A later table replaces a handler whole.
    for (const auto& [name, handler] : Members(At(runtime, "runtimes"))) Make(handlers, name) = handler;
  }
  const std::string in_force = default_name.empty() ? live_default : default_name;
  JsonObject model = {{"runtime_type", "oci"}};
  for (const std::string& name : Strings{in_force, "crun", "runc"}) {
    const Json& handler = At(handlers, name);
    if (Text(At(handler, "runtime_type")) == "vm" || (handler.is_null() && (name.empty() || name != in_force)))
      continue;
    for (const auto& [key, value] : Members(handler)) model[key] = value;
    model.emplace("runtime_root", "/run/" + name);
    break;
  }
  // Either would override our path.
  model.erase("inherit_default_runtime");
  model.erase("platform_runtime_paths");

  std::string text = drop_in.content.value_or("");
  if (!wanted.default_handler.empty() && default_name != wanted.default_handler) {
    text = TRY(SetToml(text, {"crio", "runtime", "default_runtime"}, Json(wanted.default_handler)));
  }
  const auto is_needed = [&](const Handler& handler) {
    const Json& existing = At(handlers, handler.name);
    return existing.is_null() ||
           (!wanted.missing_binary.empty() && Text(At(existing, "runtime_path")) == wanted.missing_binary);
  };
  for (const Handler& handler : wanted.handlers) {
    if (!is_needed(wanted.handlers.front()) || !is_needed(handler)) continue;
    model["runtime_path"] = handler.binary;
    text = TRY(SetToml(text, {"crio", "runtime", "runtimes", handler.name}, model));
  }
  return transaction::FileEdit{drop_in.path, drop_in.content, text};
}

}  // namespace greenlight::runtime
