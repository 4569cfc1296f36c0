#include "kube/work_queue.h"

#include <atomic>
#include <thread>

#include "tests/support/fixture.h"

namespace greenlight::kube {
namespace {

// Works until the key "last" comes, and returns the keys before it.
Strings Drain(WorkQueue& queue, const std::function<Result<>(const Strings& seen)>& after_each) {
  const std::stop_source stop;
  Strings seen;
  queue.Work(
      [&](const std::string& key) -> Result<> {
        if (key == "last") return std::stop_source(stop).request_stop(), Result<>();
        seen.push_back(key);
        return after_each(seen);
      },
      stop.get_token());
  return seen;
}

TEST(WorkQueue, HoldsAKeyOnceAtItsEarliestTime) {
  WorkQueue queue;
  queue.Add("a", 60min);
  queue.Add("never", 60min);
  for (const char* key : {"a", "a", "b", "a", "last"}) queue.Add(key);
  EXPECT_THAT(Drain(queue, [](const Strings& /*seen*/) { return Result<>(); }), ElementsAre("a", "b"));
}

TEST(WorkQueue, BringsAFailedKeyBack) {
  WorkQueue queue;
  queue.Add("a");
  const auto fail_twice = [&](const Strings& seen) -> Result<> {
    if (seen.size() < 3) return Fail(ErrorKind::kConflict, "not yet");
    queue.Add("last");
    return {};
  };
  EXPECT_THAT(Drain(queue, fail_twice), ElementsAre("a", "a", "a"));
}

TEST(WorkQueue, GivesAKeyToOneWorkerAtATimeAndLosesNoAdd) {
  WorkQueue queue;
  std::stop_source stop;
  std::atomic<int> inside = 0;
  std::atomic<int> runs = 0;
  const auto reconcile = [&](const std::string& key) {
    EXPECT_EQ(++inside, 1);
    queue.Add(key);
    std::this_thread::yield();
    if (++runs == 2000) stop.request_stop();
    --inside;
    return Result<>();
  };
  queue.Add("a");
  std::vector<std::jthread> workers(4);
  for (std::jthread& worker : workers) worker = std::jthread([&] { queue.Work(reconcile, stop.get_token()); });
  workers.clear();
  EXPECT_EQ(runs, 2000);
}

}  // namespace
}  // namespace greenlight::kube
