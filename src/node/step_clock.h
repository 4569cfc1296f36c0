#pragma once

#include "metrics/node_series.h"

namespace greenlight::node {

// Times a node's way up. The work of a pass counts for the step that it is for, and the time between passes for the
// step that is waited on.
class StepClock {
 public:
  void BeginPass() { Book(waiting_for_); }
  // For the time since the last call.
  void Book(const std::string& step);
  void EndPass(const api::Conditions& conditions);

  // Of the way up that is going on, or else of the last.
  [[nodiscard]] const metrics::StepTimes& times() const { return shown_; }

 private:
  Steady::time_point last_ = Steady::now();
  std::string waiting_for_;
  bool is_up_ = false;
  metrics::StepTimes running_;
  metrics::StepTimes shown_;
};

}  // namespace greenlight::node
