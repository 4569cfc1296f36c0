#pragma once

#include <mutex>

#include "gpu/watch.h"
#include "node/gpu_checks.h"

namespace greenlight::node {

// Keeps a helper watching the GPUs, and collects what it tells for the next pass.
class Monitor {
 public:
  struct News {
    std::map<std::string, gpu::Vitals> vitals;  // By address.
    std::vector<health::Xid> xids;
    Strings silent;  // The GPUs of a helper that fell silent. One of them hangs.
  };
  // These come on the helper's thread, after the news has been stored.
  struct Listeners {
    std::function<void(const gpu::Samples&)> on_samples;
    std::function<void()> on_news;
  };

  explicit Monitor(Listeners listeners) : listeners_(std::move(listeners)) {}

  // Starts, replaces or stops the helper, as needed.
  void Follow(const std::shared_ptr<const gpu::Helper>& helper, const gpu::WatchRequest& request);
  // Returns when the GPUs have been let go.
  void Stop();
  News TakeNews();
  [[nodiscard]] Strings Watched() const { return watch_ ? request_.addresses : Strings(); }
  // Whether it should be running, and waits to be started again.
  [[nodiscard]] bool IsResting() const { return !watch_ && !request_.addresses.empty(); }

 private:
  void Hear(const gpu::Samples& samples);

  const Listeners listeners_;
  std::shared_ptr<const gpu::Helper> helper_;
  gpu::WatchRequest request_;
  Retry retry_;

  std::mutex mutex_;
  News news_;
  std::map<std::string, gpu::Vitals> told_;
  bool ended_ = false;
  std::optional<gpu::Watch> watch_;  // Last, so that it ends first.
};

}  // namespace greenlight::node
