#include "inject/handler.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/json_fields.h"
#include "base/process.h"
#include "inject/oci_config.h"

namespace greenlight::inject {
namespace {

Result<struct stat> StatOnHost(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return FailErrno("find", path);
  return status;
}

// Missing or damaged settings must not stop every container of the node, so they give the defaults.
HandlerSettings ReadSettings() {
  const std::string text = ReadFile(JoinPath(DirName(OwnPath()), kHandlerSettingsFile)).value_or("");
  const Result<Json> settings = ParseJson(text);
  return settings ? FromJson<HandlerSettings>(*settings) : HandlerSettings{.accept_unprivileged_env = false};
}

Result<> Handle(const Invocation& invocation, Strings arguments) {
  const HandlerSettings settings = ReadSettings();
  if (invocation.creates) TRY(PrepareBundle(invocation.bundle, settings));
  arguments.insert(arguments.begin(), TRY(FindProgram(settings.low_level_runtime)));
  execv(arguments[0].c_str(), NullTerminated(arguments).data());
  return FailErrno("run", arguments[0]);
}

}  // namespace

Invocation ParseInvocation(const Strings& arguments) {
  const Strings take_a_value = {"root",           "log",       "log-format", "criu", "rootless",
                                "cgroup-manager", "log-level", "bundle",     "b"};
  Invocation invocation;
  bool has_verb = false;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string& argument = arguments[i];
    if (!argument.starts_with('-')) {
      if (std::exchange(has_verb, true)) continue;
      invocation.creates = argument == "create" || argument == "run";
      if (!invocation.creates) break;  // What follows `exec` is the user's own command.
      continue;
    }
    const size_t equals = argument.find('=');
    const std::string name(Trim(argument.substr(0, equals), "-"));
    if (!Contains(take_a_value, name) || (equals == std::string::npos && i + 1 == arguments.size())) continue;
    const std::string value = equals == std::string::npos ? arguments[++i] : argument.substr(equals + 1);
    if (name == "bundle" || name == "b") invocation.bundle = value;
    if (name == "log") invocation.log = value;
  }
  return invocation;
}

Result<> PrepareBundle(const std::string& bundle, const HandlerSettings& settings) {
  const std::string text = TRY(ReadFile(JoinPath(bundle, "config.json")));
  if (!text.contains(cdi::kVisibleDevices)) return {};
  Json config = TRY(ParseJsonInBulk(text));
  const std::optional<Strings> gpus = RequestedGpus(config, settings.accept_unprivileged_env);
  if (!gpus) return {};

  const Result<std::string> spec = ReadFile(JoinPath(settings.cdi_folder, cdi::FileName(cdi::kGpuKind)));
  if (!spec) {
    // Every CUDA image says "all", needed or not. On a node whose driver is not ready, that is no GPU.
    if (gpus->empty() || *gpus == Strings{"all"}) return {};
    return Fail(spec.error().While("this node's GPUs are not ready (see kubectl get gpunodes)"));
  }
  TRY(ApplyEdits(config, TRY(cdi::Resolve(TRY(cdi::Parse(*spec)), *gpus)), StatOnHost));

  const struct stat old = TRY(StatOnHost(JoinPath(bundle, "config.json")));
  const Fd folder(open(bundle.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  return ReplaceFileAt(folder.get(), "config.json", Serialize(config),
                       {.mode = old.st_mode & 0777U, .owner = old.st_uid, .group = old.st_gid, .durable = false});
}

Error RunHandler(const Strings& arguments) {
  const Invocation invocation = ParseInvocation(arguments);
  const Error error = Handle(invocation, arguments).error();
  // containerd takes the last error of this log for the pod's event.
  if (const Fd log(open(invocation.log.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0644)); log) {
    std::ignore = WriteAll(log.get(), Serialize(JsonObject{{"level", "error"}, {"msg", error.message}}) + "\n");
  }
  return error;
}

}  // namespace greenlight::inject
