#include "runtime/containerd_config.h"

#include "runtime/toml.h"

namespace greenlight::runtime {
namespace {

constexpr size_t kMostFiles = 256;

Result<Json> Parse(const ConfigFile& file) {
  Result<Json> parsed = ParseToml(file.content.value_or(""));
  if (!parsed) return Fail(parsed.error().While(file.path));
  return parsed;
}

std::string CriPlugin(std::int64_t version) {
  if (version < 2) return "cri";
  return version == 2 ? "io.containerd.grpc.v1.cri" : "io.containerd.cri.v1.runtime";
}

void Merge(Json& base, const Json& later) {
  if (!later.is_object()) base = later;
  for (const auto& [key, member] : Members(later)) Merge(MakeMember(base, key), member);
}

// containerd matches this key without regard to case, and with two spellings the wrong one may win.
std::string BinaryKey(const Json& handler) {
  for (const auto& option : Members(At(handler, "options"))) {
    if (Lower(option.key()) == "binaryname") return option.key();
  }
  return "BinaryName";
}

// The file to edit, and the CRI settings in force.
struct Target {
  const ConfigFile* file = nullptr;
  std::string plugin;
  Json settings;
  bool blank = false;
};

Result<Target> ChooseTarget(const std::vector<ConfigFile>& files, bool merges_imports) {
  const Json root = TRY(Parse(files.front()));
  const bool blank = Members(root).empty();
  const std::int64_t version = Number(At(root, "version"), blank ? 2 : 1);
  Target target{.file = &files.front(), .plugin = CriPlugin(version), .blank = blank};
  for (const ConfigFile& file : files) {
    const Json document = TRY(Parse(file));
    const std::string plugin = CriPlugin(Number(At(document, "version"), version));
    const Json& settings = At(document, "plugins", plugin);
    if (settings.is_null()) continue;
    if (!merges_imports) target.settings = nullptr;
    Merge(target.settings, settings);
    target.file = &file;
    target.plugin = plugin;
  }
  return target;
}

}  // namespace

Result<std::vector<ConfigFile>> ReadConfigFiles(const host::Host& host, const std::string& root) {
  if (!host.Exists(root)) return std::vector<ConfigFile>{{.path = root}};
  std::vector<ConfigFile> files;
  Strings paths = {root};
  for (size_t i = 0; i < std::min(paths.size(), kMostFiles); ++i) {
    std::string content = TRY(host.ReadFile(paths[i]));
    files.push_back({paths[i], std::move(content)});
    const Json document = TRY(Parse(files.back()));
    for (const Json& import : Items(At(document, "imports"))) {
      const std::string pattern =
          Text(import).starts_with('/') ? Text(import) : JoinPath(DirName(paths[i]), Text(import));
      for (const std::string& path : host.Glob(pattern)) {
        if (!Contains(paths, path)) paths.push_back(path);
      }
    }
  }
  return files;
}

Result<Edit> PlanEdit(const std::vector<ConfigFile>& files, const Wanted& wanted) {
  const Target target = TRY(ChooseTarget(files, wanted.merges_imports));
  std::string text = target.file->content.value_or("");
  const auto set = [&](Strings path, const Json& value) -> Result<> {
    path.insert(path.begin(), {"plugins", target.plugin});
    text = TRY(SetToml(text, path, value));
    return {};
  };
  if (target.blank) text = TRY(SetToml(text, {"version"}, 2));
  if (wanted.enable_cdi) TRY(set({"enable_cdi"}, true));

  const Json& runtimes = At(target.settings, "containerd", "runtimes");
  const std::string default_name = Text(At(target.settings, "containerd", "default_runtime_name"), "runc");
  Json model = At(runtimes, default_name);
  if (Text(At(model, "runtime_type")).empty()) Make(model, "runtime_type") = "io.containerd.runc.v2";
  // In 1.x the first handler in a file displaces the built-in one.
  if (runtimes.is_null()) TRY(set({"containerd", "runtimes", default_name}, model));
  for (const Handler& handler : wanted.handlers) {
    if (!At(runtimes, handler.name).is_null()) continue;
    Json copy = model;
    Make(copy, "options", BinaryKey(model)) = handler.binary;
    TRY(set({"containerd", "runtimes", handler.name}, copy));
  }
  if (!wanted.default_handler.empty()) TRY(set({"containerd", "default_runtime_name"}, Json(wanted.default_handler)));
  return Edit{*target.file, text};
}

std::string BinaryOf(const Json& handler) { return Text(At(handler, "options", BinaryKey(handler))); }

}  // namespace greenlight::runtime
