#include "kube/events.h"

#include "base/log.h"

namespace greenlight::kube {
namespace {

constexpr int kBurst = 100;
constexpr Duration kTokenInterval = 500ms;

}  // namespace

bool EventRecorder::TakeToken() {
  const std::scoped_lock lock(mutex_);
  const Steady::time_point now = Steady::now();
  if (refilled_ >= now + kBurst * kTokenInterval) return false;
  refilled_ = std::max(refilled_, now) + kTokenInterval;
  return true;
}

void EventRecorder::Record(const Reference& about, EventType type, std::string_view reason, std::string_view message) {
  if (!TakeToken()) return;
  // The API server takes events about cluster-wide objects in `default` only.
  const Resource events = Events().In(about.resource.name_space.empty() ? "default" : about.resource.name_space);
  const std::string name = Format("{}.{}", Trim(std::string_view(about.name).substr(0, 200), ".-"),
                                  Fingerprint(Format("{}\n{}\n{}", about.uid, reason, message)));
  const std::string now = FormatTime(WallClock::now());

  Json event = events.NewObject(name);
  Make(event, "involvedObject") = JsonObject{{"apiVersion", about.resource.api_version},
                                             {"kind", about.resource.kind},
                                             {"namespace", about.resource.name_space},
                                             {"name", about.name},
                                             {"uid", about.uid}};
  Make(event, "type") = type == EventType::kNormal ? "Normal" : "Warning";
  Make(event, "reason") = reason;
  Make(event, "message") = Shorten(message, 1024);
  Make(event, "source", "component") = component_;
  Make(event, "firstTimestamp") = now;
  Make(event, "lastTimestamp") = now;
  Make(event, "count") = 1;

  const auto write = [&]() -> Result<Json> {
    Result<Json> created = client_.Create(events, event);
    if (!FailedWith(created, ErrorKind::kConflict)) return created;
    const Json earlier = TRY(client_.Get(events, name));
    return client_.Patch(events, name, PatchType::kMerge,
                         JsonObject{{"count", Number(At(earlier, "count")) + 1}, {"lastTimestamp", now}});
  };
  if (const Result<Json> written = write(); !written) {
    LogWarning("cannot record the event {} on {}: {}", reason, about.name, written.error().message);
  }
}

}  // namespace greenlight::kube
