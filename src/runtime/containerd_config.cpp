#include "runtime/containerd_config.h"

#include "base/version.h"
#include "runtime/toml.h"

namespace greenlight::runtime {
namespace {

constexpr char kCriV2[] = "io.containerd.grpc.v1.cri";
constexpr char kOldRuntimeType[] = "io.containerd.runtime.v1.linux";

Json Leniently(const ConfigFile& file) { return ParseToml(file).value_or(Json()); }

bool IsContainerd2(const ConfigFile& main, const Wanted& wanted) {
  return IsAtLeast(wanted.version, "2") || VersionOf(main) >= 3;
}

std::string CriPlugin(const Json& document, std::int64_t version, bool containerd2) {
  if (version >= 3) return "io.containerd.cri.v1.runtime";
  // containerd 2 reads the long name in a file without a version too, and a short one beside it would displace it.
  return version == 2 || (containerd2 && !At(document, "plugins", kCriV2).is_null()) ? kCriV2 : "cri";
}

void Merge(Json& base, const Json& later) {
  if (!later.is_object()) base = later;
  for (const auto& [key, member] : Members(later)) Merge(MakeMember(base, key), member);
}

// The CRI settings in force, and where a change of them goes.
struct Target {
  ConfigFile file;
  std::string plugin;
  std::int64_t version = 0;
  Json settings;
};

Result<Target> ChooseTarget(std::vector<ConfigFile> files, const std::optional<ConfigFile>& drop_in,
                            const Wanted& wanted) {
  const bool containerd2 = IsContainerd2(files.front(), wanted);
  const bool merges = containerd2 || IsManagedByK0s(files.front());
  const bool use_drop_in = drop_in && MergesDropIns(files.front(), wanted);
  if (use_drop_in && std::ranges::count(files, drop_in->path, &ConfigFile::path) == 0) files.push_back(*drop_in);

  const Json root = TRY(ParseToml(files.front()));
  Target target{.version = Members(root).empty() ? (containerd2 ? 3 : 2) : VersionOf(files.front())};
  for (const ConfigFile& file : files) {
    const Json document = TRY(ParseToml(file));
    const std::string plugin = CriPlugin(document, Number(At(document, "version"), target.version), containerd2);
    const Json& settings = At(document, "plugins", plugin);
    if (!settings.is_null()) {
      if (!merges) target.settings = nullptr;  // In 1.x a later file replaces a plugin's whole table.
      Merge(target.settings, settings);
    }
    if (use_drop_in ? file.path == drop_in->path : target.plugin.empty() || !settings.is_null()) {
      target.file = file;
      target.plugin = plugin;
    }
  }
  return target;
}

// The default handler, unless that is a sandbox such as Kata, whose shim takes no OCI runtime.
Json ModelHandler(const Json& settings) {
  const Json& section = At(settings, "containerd");
  const Json& runtimes = At(section, "runtimes");
  for (const Json* handler : {&At(section, "default_runtime"), &At(runtimes, Text(At(section, "default_runtime_name"))),
                              &At(runtimes, "runc"), &At(runtimes, "crun")}) {
    const std::string type = Text(At(*handler, "runtime_type"));
    if (type.contains("runc") || type == kOldRuntimeType || type.starts_with('$')) return *handler;
  }
  Json model = Members(At(runtimes, "runc"));  // Its options may stand alone, with the type left to the default.
  Make(model, "runtime_type") = "io.containerd.runc.v2";
  return model;
}

Strings BinaryPath(const Json& handler) {
  if (At(handler, "runtime_type") == kOldRuntimeType) return {"runtime_engine"};
  return {"options", cri::BinaryKey(handler)};
}

Json WithBinary(Json handler, const std::string& binary) {
  Json* place = &handler;
  for (const std::string& key : BinaryPath(handler)) place = &MakeMember(*place, key);
  *place = binary;
  return handler;
}

}  // namespace

Strings ImportsOf(const ConfigFile& file) {
  Strings patterns;
  const Json document = Leniently(file);
  for (const Json& import : Items(At(document, "imports"))) {
    patterns.push_back(Text(import).starts_with('/') ? Text(import) : JoinPath(DirName(file.path), Text(import)));
  }
  return patterns;
}

std::int64_t VersionOf(const ConfigFile& file) { return Number(At(Leniently(file), "version"), 1); }

bool DisablesCri(const ConfigFile& file) {
  const Json document = Leniently(file);
  return Contains(Items(At(document, "disabled_plugins")), "cri") ||
         Contains(Items(At(document, "disabled_plugins")), kCriV2);
}

bool IsManagedByK0s(const ConfigFile& file) { return file.content && file.content->contains("# k0s_managed=true"); }

bool MergesDropIns(const ConfigFile& main, const Wanted& wanted) {
  return IsManagedByK0s(main) || (IsContainerd2(main, wanted) && VersionOf(main) >= 2);
}

Result<transaction::FileEdit> EditContainerd(const std::vector<ConfigFile>& files,
                                             const std::optional<ConfigFile>& drop_in, const Wanted& wanted) {
  const Target target = TRY(ChooseTarget(files, drop_in, wanted));
  std::string text = target.file.content.value_or("");
  const auto set = [&](Strings path, const Json& value) -> Result<> {
    // The main file's version: containerd 2 migrates the merged files as one.
    if (Members(TRY(ParseToml(text))).empty()) text = TRY(SetToml(text, {"version"}, target.version));
    path.insert(path.begin(), {"plugins", target.plugin});
    text = TRY(SetToml(text, path, value));
    return {};
  };

  if (wanted.cdi && !Flag(At(target.settings, "enable_cdi"), IsContainerd2(files.front(), wanted))) {
    TRY(set({"enable_cdi"}, true));
  }
  const Json& runtimes = At(target.settings, "containerd", "runtimes");
  const Json model = ModelHandler(target.settings);
  const Handler& first = wanted.handlers.front();
  if (const Json& existing = At(runtimes, first.name); existing.is_null()) {
    // In 1.x the first handler in a file displaces the built-in one.
    if (runtimes.is_null()) TRY(set({"containerd", "runtimes", "runc"}, model));
    for (const Handler& handler : wanted.handlers) {
      if (At(runtimes, handler.name).is_null()) {
        TRY(set({"containerd", "runtimes", handler.name}, WithBinary(model, handler.binary)));
      }
    }
  } else if (!wanted.missing_binary.empty() && WithBinary(existing, wanted.missing_binary) == existing) {
    Strings path = BinaryPath(existing);
    path.insert(path.begin(), {"containerd", "runtimes", first.name});
    TRY(set(path, Json(first.binary)));
  }
  if (!wanted.default_handler.empty() &&
      Text(At(target.settings, "containerd", "default_runtime_name")) != wanted.default_handler) {
    TRY(set({"containerd", "default_runtime_name"}, Json(wanted.default_handler)));
  }
  return transaction::FileEdit{target.file.path, target.file.content, text};
}

Result<StringMap> MissingHandlerTables(const std::vector<ConfigFile>& files, const Wanted& wanted) {
  const Target target = TRY(ChooseTarget(files, std::nullopt, wanted));
  StringMap tables;
  for (const Handler& handler : wanted.handlers) {
    if (!At(target.settings, "containerd", "runtimes", handler.name).is_null()) continue;
    tables[handler.name] = TRY(SetToml("", {"plugins", target.plugin, "containerd", "runtimes", handler.name},
                                       WithBinary(ModelHandler(target.settings), handler.binary)));
  }
  return tables;
}

}  // namespace greenlight::runtime
