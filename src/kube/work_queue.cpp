#include "kube/work_queue.h"

#include "base/log.h"

namespace greenlight::kube {

void WorkQueue::Add(const std::string& key, Duration delay) {
  const std::scoped_lock lock(mutex_);
  Schedule(key, Steady::now() + delay);
}

void WorkQueue::Schedule(const std::string& key, Steady::time_point when) {
  const auto [due, added] = due_.try_emplace(key, when);
  if (!added && due->second <= when) return;
  order_.erase({due->second, key});
  due->second = when;
  if (busy_.contains(key)) return;
  order_.emplace(when, key);
  changed_.notify_one();
}

std::optional<std::string> WorkQueue::Take(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    const Steady::time_point next = order_.empty() ? Steady::now() + 60min : order_.begin()->first;
    if (next > Steady::now()) {
      changed_.wait_until(lock, stop, next, [&] { return !order_.empty() && order_.begin()->first < next; });
      continue;
    }
    std::string key = std::move(order_.extract(order_.begin()).value().second);
    due_.erase(key);
    busy_.insert(key);
    if (!order_.empty()) changed_.notify_one();  // Another worker must now watch the clock.
    return key;
  }
  return std::nullopt;
}

void WorkQueue::Finish(const std::string& key, bool failed) {
  const std::scoped_lock lock(mutex_);
  busy_.erase(key);
  if (const auto due = due_.find(key); due != due_.end()) order_.emplace(due->second, key);
  if (failed) {
    Schedule(key, Steady::now() + failing_.try_emplace(key, 100ms, 30s).first->second.Next());
  } else {
    failing_.erase(key);
  }
}

void WorkQueue::Work(const std::function<Result<>(const std::string&)>& reconcile, const std::stop_token& stop) {
  while (const std::optional<std::string> key = Take(stop)) {
    const Result<> done = reconcile(*key);
    // A conflict only means that our copy was a moment old.
    if (!done && done.error().kind != ErrorKind::kConflict && !stop.stop_requested()) {
      LogWarning("{}: {}", *key, done.error().message);
    }
    Finish(*key, !done);
  }
}

}  // namespace greenlight::kube
