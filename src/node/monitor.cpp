#include "node/monitor.h"

namespace greenlight::node {
namespace {

constexpr size_t kMostXids = 1000;  // Between two passes. A faulty application can raise them without end.

}  // namespace

void Monitor::Follow(const std::shared_ptr<const gpu::Helper>& helper, const gpu::WatchRequest& request) {
  const bool ended = [this] {
    const std::scoped_lock lock(mutex_);
    return std::exchange(ended_, false);
  }();
  if (helper != helper_ || request != request_ || Steady::now() > retry_.due + 10min) retry_ = {.due = Steady::now()};
  if (ended || helper != helper_ || request != request_) Stop();
  if (ended) retry_.Postpone();
  helper_ = helper;
  request_ = request;
  if (watch_ || !helper || request.addresses.empty() || !retry_.IsDue()) return;
  watch_.emplace(*helper, request, std::bind_front(&Monitor::Hear, this),
                 [this, addresses = request.addresses](bool silent) {
                   {
                     const std::scoped_lock lock(mutex_);
                     ended_ = true;
                     if (silent) news_.silent = addresses;
                   }
                   listeners_.on_news();
                 });
}

void Monitor::Stop() {
  watch_.reset();
  const std::scoped_lock lock(mutex_);
  told_.clear();
}

Monitor::News Monitor::TakeNews() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(news_, {});
}

void Monitor::Hear(const gpu::Samples& samples) {
  bool is_news = false;
  {
    const std::scoped_lock lock(mutex_);
    for (const gpu::Sample& sample : samples) {
      const auto same = [&](const health::Xid& each) {
        return each.address == sample.address && each.code == sample.xid;
      };
      if (sample.xid) std::erase_if(news_.xids, same);
      if (sample.xid && news_.xids.size() < kMostXids) news_.xids.push_back({sample.address, *sample.xid});
      const bool changed = sample.vitals && std::exchange(told_[sample.address], *sample.vitals) != *sample.vitals;
      if (changed) news_.vitals[sample.address] = *sample.vitals;
      is_news |= changed || sample.xid.has_value();
    }
  }
  listeners_.on_samples(samples);
  if (is_news) listeners_.on_news();
}

}  // namespace greenlight::node
