#include "doctor/pod_log.h"

#include "doctor/describe.h"
#include "doctor/picture.h"

namespace greenlight::doctor {

PodLog ReadPodLog(const Json& pod, bool previous, const AppendLog& append) {
  PodLog log;
  for (const Json& status : ContainerStatuses(pod)) {
    const bool ran_before = !At(status, "lastState", "terminated").is_null();
    if (!ran_before && !At(status, "state", "waiting").is_null()) continue;
    // A failing container may have restarted since the pod was listed, which makes the telling log the previous one.
    const bool is_guess = previous && !ran_before;
    if (is_guess && IsHealthy(pod)) continue;
    const std::string container = Text(At(status, "name"));
    std::string part = Format("==== {} ====\n", container);
    const Result<> fetched = append(container, part);
    if (is_guess && !fetched) continue;
    log.text += part;
    log.outcome = fetched;
    if (!fetched) break;
  }
  return log;
}

}  // namespace greenlight::doctor
