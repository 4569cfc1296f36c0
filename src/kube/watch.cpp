#include "kube/watch.h"

#include "base/log.h"
#include "kube/answer.h"

namespace greenlight::kube {
namespace {

// Passes one event on, and moves `version` past it.
Result<> Deliver(std::string_view line, WatchSink& sink, std::string& version) {
  const Json event = TRY(ParseAnswer(line));
  const Json& type = At(event, "type");
  const Json& object = At(event, "object");
  if (type == "ERROR") return Fail(StatusError(static_cast<int>(Number(At(object, "code"))), object));
  if (type == "DELETED") {
    sink.Deleted(object);
  } else if (type != "BOOKMARK") {
    sink.Changed(object);
  }
  version = VersionOf(object);
  return {};
}

Result<> WatchOnce(Client& client, const Resource& resource, const WatchOptions& options, WatchSink& sink,
                   std::string& version, const std::stop_token& stop) {
  const auto lifetime = std::chrono::duration_cast<std::chrono::seconds>(Backoff(8min, 8min).Next());
  std::string pending;
  Result<> delivered;
  const auto on_data = [&](std::string_view data) {
    for (size_t end = 0; delivered && (end = data.find('\n')) != std::string_view::npos; data.remove_prefix(end + 1)) {
      delivered = Deliver(pending.append(data.substr(0, end)), sink, version);
      pending.clear();
    }
    pending += data;
    return delivered.has_value();
  };
  TRY(client.Send({
      .path = Format("{}?{}&watch=true&allowWatchBookmarks=true&resourceVersion={}&timeoutSeconds={}", resource.Path(),
                     options.selector.Query(), UrlEncode(version), lifetime.count()),
      .deadline = lifetime + 30s,
      .silence_limit = options.silence_limit,
      .on_data = on_data,
      .stop = stop,
  }));
  return delivered;
}

}  // namespace

void ListAndWatch(Client& client, const Resource& resource, const WatchOptions& options, WatchSink& sink,
                  const std::stop_token& stop) {
  std::string version;
  const auto step = [&]() -> Result<> {
    if (version.empty()) {
      sink.BeginList();
      version =
          TRY(client.List(resource, options.selector, [&](const Json& item) { sink.Listed(item); }, options.page_size));
      sink.EndList(version);
    }
    return WatchOnce(client, resource, options, sink, version, stop);
  };

  Backoff backoff(200ms, 15s);
  while (!stop.stop_requested()) {
    const Steady::time_point start = Steady::now();
    const Result<> ended = step();
    const bool lasted = Steady::now() - start >= std::min<Duration>(options.silence_limit, 1min);
    if (FailedWith(ended, ErrorKind::kStopped)) return;
    if (FailedWith(ended, ErrorKind::kExpired)) {
      version.clear();
    } else if (!ended && (ended.error().kind != ErrorKind::kTimeout || !lasted)) {
      // Silence alone is no fault: a collection that never changes gets no bookmarks either.
      LogWarning("watching {}: {}", resource.plural, ended.error().message);
    }
    // A watch that lasted was healthy. One that ends at once, even without an error, must not become a busy loop.
    if (lasted) backoff.Reset();
    Sleep(backoff.Next(), stop);
  }
}

}  // namespace greenlight::kube
