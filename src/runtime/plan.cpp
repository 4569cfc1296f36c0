#include "runtime/plan.h"

#include "cdi/spec.h"

namespace greenlight::runtime {
namespace {

using api::Injection;

Wanted Want(const Result<Live>& live, const api::RuntimeSettings& settings) {
  Wanted wanted{
      .default_handler = settings.set_as_default ? settings.handler : "",
      .enable_cdi = !live || (live->has_cdi && !live->cdi_enabled),
      .merges_imports = live && !live->version.starts_with("1."),
  };
  for (const std::string& name : api::HandlerNames(settings)) {
    wanted.handlers.push_back({name, api::HandlerBinary(settings, name)});
  }
  return wanted;
}

// These distributions write the file anew at each start, and a signal to their containerd restarts far more than it.
bool IsGenerated(const Observation& seen) {
  return seen.socket.contains("/k3s/") || seen.socket.contains("/microk8s/") || seen.socket.contains("/k0s/");
}

Finding HandlerMissing(const Observation& seen, const api::RuntimeSettings& settings) {
  return {
      .reason = reason::kRuntimeHandlerMissing,
      .severity = Severity::kWarning,
      .cause = Format("pods with runtimeClassName: {} cannot start, since only a stock containerd gets that handler",
                      settings.handler),
      .evidence = {seen.live ? Format("the runtime is {} on {}", seen.name, seen.socket) : seen.live.error().message},
      .fix = Format("leave runtimeClassName out, since GPU pods do not need it; or add a handler that runs {}",
                    api::HandlerBinary(settings, settings.handler)),
  };
}

Finding NotAnswering(const Observation& seen) {
  return {
      .reason = reason::kRuntimeNotAnswering,
      .cause = "the container runtime does not answer",
      .evidence = {seen.live.error().message},
      .fix = Format("if it does not come back by itself, read its log: journalctl -u {}",
                    seen.name == "cri-o" ? "crio" : seen.name),
  };
}

Result<Change> PlanChange(const Observation& seen, const Wanted& wanted) {
  if (!seen.files) return Fail(seen.files.error());
  Edit edit = TRY(PlanEdit(*seen.files, wanted));
  std::string token = Fingerprint(Join({edit.before.path, edit.content, seen.live ? seen.live->version : ""}, "\n"));
  return Change{std::move(edit), wanted, std::move(token)};
}

// Adds the change that containerd needs, or the reason why there will be none.
void AddChange(const Observation& seen, const Wanted& wanted, const History& history, Plan& plan) {
  Result<Change> change = PlanChange(seen, wanted);
  if (!change) {
    plan.findings.push_back({
        .reason = reason::kRuntimeConfigInvalid,
        .severity = Severity::kWarning,
        .cause = "containerd's configuration was left alone, so it lacks CDI or the nvidia handler",
        .evidence = {change.error().message},
        .fix = Format("correct {}; containerd may not start again as it is", seen.config_path),
    });
  } else if (const auto failure = history.failures.find(change->token); failure != history.failures.end()) {
    plan.findings.push_back(failure->second);
  } else {
    plan.findings.push_back({
        .reason = reason::kRuntimeRestartPending,
        .severity = Severity::kInfo,
        .cause = Format("containerd needs an edit of {} and a restart", change->edit.before.path),
        .fix =
            "none; nodes take turns, within greenlight.runtimeRestarts.maxParallel, and running pods are not affected",
    });
    // Mounts would work meanwhile, but the first pods would keep that lesser set-up for life.
    if (wanted.enable_cdi) plan.injection = Injection::kNone;
    plan.change = std::move(*change);
  }
}

void UseLive(const Live& live, Plan& plan) {
  const bool reads_default = Contains(live.cdi_folders, cdi::kDefaultFolder) || Contains(live.cdi_folders, "/run/cdi");
  if (!reads_default && !live.cdi_folders.empty()) plan.cdi_folder = live.cdi_folders.back();
  // Where the default is an nvidia handler already, handing over to it would inject twice, or loop.
  for (const std::string_view name : {std::string_view(live.default_handler), std::string_view("runc")}) {
    const std::string_view binary = Lookup(live.handlers, name);
    if (binary.contains("nvidia-container-runtime")) continue;
    if (!binary.empty()) plan.low_level_runtime = binary;
    break;
  }
}

}  // namespace

bool IsSatisfied(const Live& live, const Wanted& wanted) {
  // Upstream's two extra handlers are added along with the first, but are not worth a restart of their own.
  return live.handlers.contains(wanted.handlers.front().name) && (!wanted.enable_cdi || live.cdi_enabled) &&
         (wanted.default_handler.empty() || live.default_handler == wanted.default_handler);
}

Plan PlanRuntime(const Observation& seen, const api::RuntimeSettings& settings, const History& history) {
  Plan plan{.injection = Injection::kMounts, .cdi_folder = cdi::kDefaultFolder};
  if (seen.live) UseLive(*seen.live, plan);
  if (!settings.manage) return plan;  // CDI would need our hook on the host.
  if (seen.live && seen.live->cdi_enabled) plan.injection = Injection::kCdi;

  const Wanted wanted = Want(seen.live, settings);
  if (seen.live && IsSatisfied(*seen.live, wanted)) return plan;
  if (seen.name == "containerd" && !IsGenerated(seen) && !FailedWith(seen.live, ErrorKind::kUnsupported)) {
    AddChange(seen, wanted, history, plan);
  } else if (!seen.live || !seen.live->handlers.contains(settings.handler)) {
    plan.findings.push_back(HandlerMissing(seen, settings));
  }
  return plan;
}

Plan PlanForLiveRuntime(const Observation& seen, const api::RuntimeSettings& settings, const History& history) {
  const bool silent = !seen.live && !seen.name.empty() && seen.live.error().kind != ErrorKind::kUnsupported;
  if (!silent || !settings.manage) return PlanRuntime(seen, settings, history);
  return {.findings = {NotAnswering(seen)}, .cdi_folder = cdi::kDefaultFolder};
}

}  // namespace greenlight::runtime
