#include "inject/handler.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/json_fields.h"
#include "base/process.h"
#include "cdi/registry.h"
#include "inject/low_level.h"
#include "inject/oci_config.h"
#include "inject/request.h"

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

Result<cdi::Edits> GpuEdits(const Request& request, const HandlerSettings& settings) {
  const Result<std::string> text = ReadFile(JoinPath(settings.cdi_folder, cdi::FileName(cdi::kGpuKind)));
  if (!text) {
    // Every CUDA image says "all", needed or not. On a node whose driver is not ready, that is no GPU.
    if (request.gpus.empty() || request.gpus == Strings{"all"}) return {};
    return Fail(text.error().While("this node's GPUs are not ready (see kubectl get gpunodes)"));
  }
  const cdi::Spec spec = TRY(cdi::Parse(*text));
  Strings names;
  for (const std::string& gpu : request.gpus) names.push_back(SpecName(spec, gpu));
  return cdi::Resolve(spec, names);
}

Result<cdi::Edits> OtherEdits(const std::string& qualified, const HandlerSettings& settings) {
  const size_t equals = qualified.find('=');
  const std::string name = qualified.substr(equals + 1);
  for (const cdi::Spec& spec :
       cdi::FindSpecs(host::Host("/"), {settings.cdi_folder, "/etc/cdi"}, qualified.substr(0, equals))) {
    if (std::ranges::count(spec.devices, name, &cdi::Device::name) > 0) return cdi::Resolve(spec, {name});
  }
  return Fail(ErrorKind::kNotFound, "unresolvable CDI devices {}", qualified);
}

cdi::Edits ExtraEdits(const Request& request, const HandlerSettings& settings) {
  const host::Host host("/");
  const std::string folder = JoinPath(settings.dev_root, "dev/");
  cdi::Edits edits;
  for (const std::string& name : request.required_nodes) edits.device_nodes.push_back({"/dev/" + name, folder + name});
  for (const std::string& pattern : request.optional_nodes) {
    // The network driver's nodes are always the host's.
    const std::string from = pattern.starts_with("infiniband") ? "/dev/" : folder;
    for (const std::string& path : host.Glob(from + pattern))
      edits.device_nodes.push_back({"/dev/" + path.substr(from.size()), path});
  }
  for (const std::string& path : request.optional_files) {
    if (host.Exists(path)) edits.mounts.push_back({path, path, {"ro", "nosuid", "nodev", "rbind", "rprivate"}});
  }
  return edits;
}

Result<> Handle(const Invocation& invocation, Strings arguments) {
  const HandlerSettings settings = ReadSettings();
  if (invocation.creates) TRY(PrepareBundle(invocation.bundle, settings));
  arguments.insert(arguments.begin(),
                   TRY(FindLowLevel(host::Host("/"), settings.low_level_runtime, GetEnv("PATH"), invocation)));
  execv(arguments[0].c_str(), NullTerminated(arguments).data());
  return FailErrno("run", arguments[0]);
}

}  // namespace

Result<> PrepareBundle(const std::string& bundle, const HandlerSettings& settings) {
  const std::string text = TRY(ReadFile(JoinPath(bundle, "config.json")));
  if (!MayAskForDevices(text)) return {};
  Json config = TRY(ParseJsonInBulk(text));
  const std::optional<Request> request = TRY(ReadRequest(config, settings));
  if (!request) return {};

  if (request->wants_driver) TRY(ApplyEdits(config, TRY(GpuEdits(*request, settings)), StatOnHost));
  for (const std::string& name : request->other_devices)
    TRY(ApplyEdits(config, TRY(OtherEdits(name, settings)), StatOnHost));
  TRY(ApplyEdits(config, ExtraEdits(*request, settings), StatOnHost));

  const struct stat old = TRY(StatOnHost(JoinPath(bundle, "config.json")));
  const Fd folder(open(bundle.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  return ReplaceFileAt(folder.get(), "config.json", Serialize(config),
                       {.mode = old.st_mode & 0777U, .owner = old.st_uid, .group = old.st_gid, .durable = false});
}

Error RunHandler(const Strings& arguments) {
  const Invocation invocation = ParseInvocation(arguments);
  Error error = Handle(invocation, arguments).error();
  // containerd takes the last error of this log for the pod's event.
  if (const Fd log(open(invocation.log.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0644)); log) {
    std::ignore = WriteAll(log.get(), Serialize(JsonObject{{"level", "error"}, {"msg", error.message}}) + "\n");
  }
  return error;
}

}  // namespace greenlight::inject
