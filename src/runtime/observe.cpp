#include "runtime/observe.h"

#include <fnmatch.h>

#include "base/json_fields.h"
#include "runtime/containerd_config.h"
#include "runtime/toml.h"

namespace greenlight::runtime {
namespace {

using cri::Runtime;

constexpr size_t kMostFiles = 256;

class Observer {
 public:
  Observer(const host::Host& host, const api::RuntimeSettings& settings) : host_(host), settings_(settings) {}

  Observation Run() {
    const Kubelet kubelet = FindKubelet(host_);
    seen_.kubelet_root = kubelet.root;
    seen_.location = Locate(host_, kubelet, settings_.sockets);
    seen_.distribution = Recognize(host_, seen_.location);
    seen_.mounts = host::MountTable::Of(host_, 1);
    seen_.install_dir = ChooseInstallDir();
    if (seen_.runtime() == Runtime::kNone) return std::move(seen_);

    const pid_t pid = seen_.location.process.pid;
    its_mounts_ = host::MountTable::Of(host_, pid);
    seen_.live = cri::AskLive(host_, seen_.runtime(), seen_.location.socket);
    if (host_.Exists("/run/systemd/system")) seen_.service = host::ServiceOf(host_, pid);
    const std::string installed = host_.Canonical(seen_.install_dir);
    seen_.shares_files = its_mounts_.Translate(installed, seen_.mounts) == installed;
    // With no process to say otherwise, the user's word counts.
    if (pid == 0 && !NamedConfig().empty() && !IsTemplateName(NamedConfig()) &&
        !host_.Exists(seen_.location.config_path)) {
      seen_.location.config_path = NamedConfig();
    }
    seen_.location.config_path = OnHost(seen_.location.config_path);
    seen_.files = ReadFiles();
    CheckOverrides();
    LookAtHandlers();
    return std::move(seen_);
  }

 private:
  [[nodiscard]] std::string NamedConfig() const {
    return std::string(Lookup(settings_.config_paths, NameOf(seen_.runtime())));
  }

  static bool IsTemplateName(std::string_view path) {
    return path.ends_with(".tmpl") || BaseName(path).contains("template");
  }

  [[nodiscard]] std::string ChooseInstallDir() const {
    if (settings_.install_dir != api::kDefaultInstallDir) return settings_.install_dir;
    if (seen_.distribution == Distribution::kTalos) return "/var/lib/nvidia";
    Strings folders = {api::kDefaultInstallDir, "/opt/nvidia", "/var/lib/nvidia"};
    if (seen_.distribution == Distribution::kGke) folders.insert(folders.begin(), "/home/kubernetes/bin/nvidia");
    for (const std::string& folder : folders) {
      const std::string real = host_.Canonical(folder);
      if (seen_.mounts.IsWritable(real) && seen_.mounts.AllowsPrograms(real)) return folder;
    }
    return settings_.install_dir;
  }

  std::string OnHost(const std::string& path) {
    // A link is followed first, since its target may be on another mount.
    const std::string real = host_.Canonical(path);
    const std::optional<std::string> translated = its_mounts_.Translate(real, seen_.mounts);
    if (!translated) seen_.shares_files = false;
    return !translated || translated == real ? path : *translated;
  }

  [[nodiscard]] Result<ConfigFile> Read(const std::string& path) const {
    if (!host_.Exists(path)) return ConfigFile{path};
    std::string content = TRY(host_.ReadFile(path));
    return ConfigFile{path, std::move(content)};
  }

  Result<std::vector<ConfigFile>> ReadFiles() {
    std::vector<ConfigFile> files;
    files.push_back(TRY(Read(seen_.location.config_path)));
    if (seen_.runtime() == Runtime::kCrio) TRY(ReadCrioFolder(files));
    if (seen_.runtime() != Runtime::kContainerd) return files;
    TRY(ReadImports(files));
    TRY(ReadTemplate(files.front()));
    return files;
  }

  Result<> ReadCrioFolder(std::vector<ConfigFile>& files) {
    const std::string flag = seen_.location.process.Flag({"d", "config-dir"});
    const std::string folder = OnHost(flag.empty() ? "/etc/crio/crio.conf.d" : flag);
    loaded_patterns_.push_back(JoinPath(folder, "*"));
    for (const std::string& path : host_.Glob(loaded_patterns_.back())) {
      if (host_.IsFile(path)) files.push_back(TRY(Read(path)));
    }
    return ChooseDropIn(JoinPath(folder, "99-greenlight.conf"));
  }

  Result<> ReadImports(std::vector<ConfigFile>& files) {
    for (size_t i = 0; i < std::min(files.size(), kMostFiles); ++i) {
      for (const std::string& import : ImportsOf(files[i])) {
        loaded_patterns_.push_back(OnHost(import));
        for (const std::string& path : host_.Glob(loaded_patterns_.back())) {
          if (std::ranges::count(files, path, &ConfigFile::path) == 0) files.push_back(TRY(Read(path)));
        }
      }
    }
    if (IsManagedByK0s(files.front()))
      loaded_patterns_ = {JoinPath(DirName(files.front().path), "containerd.d/*.toml")};
    for (const std::string& pattern : loaded_patterns_) {
      if (!seen_.drop_in) TRY(ChooseDropIn(JoinPath(DirName(pattern), "99-greenlight.toml")));
    }
    return {};
  }

  [[nodiscard]] bool WouldLoad(const std::string& path) const {
    return std::ranges::any_of(loaded_patterns_, [&](const std::string& pattern) {
      return fnmatch(pattern.c_str(), path.c_str(), FNM_PATHNAME) == 0;
    });
  }

  Result<> ChooseDropIn(const std::string& ours) {
    for (const std::string& path : {settings_.drop_in, NamedConfig(), ours}) {
      if (!WouldLoad(path) || path.contains('*')) continue;
      seen_.drop_in = TRY(Read(path));
      break;
    }
    return {};
  }

  Result<> ReadTemplate(const ConfigFile& main) {
    const std::string_view folder = DirName(main.path);
    if (IsRancher(seen_.distribution)) {
      const std::string newer = JoinPath(folder, "config-v3.toml.tmpl");
      const std::string older = JoinPath(folder, "config.toml.tmpl");
      const bool use_newer = host_.Exists(newer) || (!host_.Exists(older) && VersionOf(main) >= 3);
      seen_.generated_from = TRY(Read(use_newer ? newer : older));
      seen_.rancher_flags =
          TRY(Read(Format("/etc/rancher/{}/config.yaml.d/99-greenlight.yaml", NameOf(seen_.distribution))));
      return {};
    }
    for (const std::string& path : {JoinPath(folder, "containerd-template.toml"), NamedConfig()}) {
      if (!IsTemplateName(path) || !host_.IsFile(path) || !IsSamePath(host_, DirName(path), folder)) continue;
      seen_.generated_from = TRY(Read(path));
      break;
    }
    return {};
  }

  void Contradiction(const char* code, std::string_view setting, std::string_view named, std::string_view verb,
                     std::string_view real) {
    seen_.contradictions.push_back({
        .reason = code,
        .severity = Severity::kWarning,
        .cause = Format("toolkit.env names {}, but this node's {} {} {}, which is used instead", named,
                        NameOf(seen_.runtime()), verb, real),
        .fix = Format("remove {} and its aliases from toolkit.env; each node's paths are found by themselves", setting),
    });
  }

  void CheckOverrides() {
    const Location& found = seen_.location;
    const std::string_view socket = Lookup(settings_.sockets, NameOf(found.runtime));
    if (!socket.empty() && found.certain && !IsSamePath(host_, socket, found.socket)) {
      Contradiction(reason::kRuntimeSocketWrong, "RUNTIME_SOCKET", socket, "serves the kubelet on", found.socket);
    }
    if (!seen_.files) return;
    const auto is_used = [&](const std::string& path) {
      // Users name either of k3s's two templates.
      const bool generates = seen_.generated_from && IsTemplateName(path) &&
                             IsSamePath(host_, DirName(path), DirName(seen_.generated_from->path));
      return path.empty() || generates || WouldLoad(path) || IsSamePath(host_, path, found.config_path);
    };
    for (const auto& [setting, path] :
         StringMap{{"RUNTIME_CONFIG", NamedConfig()}, {"RUNTIME_DROP_IN_CONFIG", settings_.drop_in}}) {
      if (!is_used(path)) Contradiction(reason::kRuntimeConfigNotLoaded, setting, path, "reads", found.config_path);
    }
  }

  void LookAtHandlers() {
    const std::string ours = JoinPath(seen_.install_dir, "toolkit");
    const bool installs = settings_.manage && seen_.distribution != Distribution::kBottlerocket;
    seen_.toolkit = FindHostToolkit(host_, seen_.live, installs ? ours : "");
    const std::string_view binary = seen_.live ? Lookup(seen_.live->handlers, settings_.handler) : "";
    if (binary.starts_with('/') && DirName(binary) != ours && !host_.Exists(binary)) seen_.missing_binary = binary;

    const Json own = ParseJson(host_.ReadAttribute(JoinPath(ours, "greenlight.json"))).value_or(Json());
    const Json theirs =
        ParseToml(host_.ReadAttribute(JoinPath(ours, ".config/nvidia-container-runtime/config.toml"))).value_or(Json());
    const Strings runtimes = FromJson<Strings>(At(theirs, "nvidia-container-runtime", "runtimes"));
    seen_.earlier_low_level = Text(At(own, "lowLevelRuntime"), Join(runtimes, ","));
  }

  const host::Host& host_;
  const api::RuntimeSettings& settings_;
  Observation seen_;
  host::MountTable its_mounts_;
  Strings loaded_patterns_;
};

}  // namespace

Observation Observe(const host::Host& host, const api::RuntimeSettings& settings) {
  return Observer(host, settings).Run();
}

}  // namespace greenlight::runtime
