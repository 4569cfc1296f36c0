#include "runtime/docker_config.h"

#include "runtime/json_edit.h"

namespace greenlight::runtime {

Result<transaction::FileEdit> EditDocker(const ConfigFile& file, const host::Process& dockerd, const Wanted& wanted) {
  std::string text = file.content.value_or("");
  const Result<Json> document = ParseJsonFile(text);
  if (!document) return Fail(document.error().While(file.path));
  const auto set = [&](const Strings& path, const Json& value, const std::string& flag) -> Result<> {
    if (!dockerd.Flag({flag}).empty()) {
      return Fail(ErrorKind::kUnsupported, "dockerd runs with --{}, and would not start again with '{}' in {} too",
                  flag, path.front(), file.path);
    }
    text = TRY(SetJson(text, path, value));
    return {};
  };

  const Json& runtimes = At(*document, "runtimes");
  const std::string default_name = Text(At(*document, "default-runtime"));
  const Handler& first = wanted.handlers.front();
  if (At(runtimes, first.name).is_null()) {
    const Json& arguments = At(runtimes, default_name, "runtimeArgs");
    for (const Handler& handler : wanted.handlers) {
      JsonObject entry = {{"path", handler.binary}};
      if (!Items(arguments).empty()) entry["runtimeArgs"] = arguments;
      if (At(runtimes, handler.name).is_null()) TRY(set({"runtimes", handler.name}, entry, "add-runtime"));
    }
  } else if (!wanted.missing_binary.empty() && Text(At(runtimes, first.name, "path")) == wanted.missing_binary) {
    TRY(set({"runtimes", first.name, "path"}, Json(first.binary), "add-runtime"));
  }
  if (!wanted.default_handler.empty() && default_name != wanted.default_handler) {
    TRY(set({"default-runtime"}, Json(wanted.default_handler), "default-runtime"));
  }
  return transaction::FileEdit{file.path, file.content, text};
}

}  // namespace greenlight::runtime
