#pragma once

#include <functional>
#include <thread>

#include "gpu/helper.h"
#include "gpu/sample.h"

namespace greenlight::gpu {

struct WatchRequest {
  Strings addresses;
  Strings fields;  // Of Readings. With none, there are only vitals and events.
  Duration interval{};
  std::string layouts;  // The helper finds MIG devices when it starts, so a change in this takes a new one.

  bool operator==(const WatchRequest&) const = default;
};

// A running `greenlight-gpu watch`, which holds its GPUs open until this object goes. The callbacks come on a thread of
// its own.
class Watch {
 public:
  // `on_end` is told whether the helper fell silent, as opposed to ending.
  Watch(const Helper& helper, const WatchRequest& request, std::function<void(const Samples&)> on_samples,
        std::function<void(bool silent)> on_end);

 private:
  std::jthread thread_;
};

}  // namespace greenlight::gpu
