#include "node/step_clock.h"

#include <utility>

namespace greenlight::node {

void StepClock::Book(const std::string& step) {
  const Steady::time_point since = std::exchange(last_, Steady::now());
  if (!step.empty()) running_[step] += std::chrono::round<Duration>(last_ - since);
}

void StepClock::EndPass(const api::Conditions& conditions) {
  const auto blocker = std::ranges::find_if_not(conditions, &api::Condition::IsTrue);
  waiting_for_ = blocker == conditions.end() ? "" : blocker->type;
  const bool was_up = std::exchange(is_up_, waiting_for_.empty());
  if (!was_up || !is_up_) shown_ = running_;
  if (is_up_) running_.clear();
}

}  // namespace greenlight::node
