#pragma once

#include "runtime/detect.h"

namespace greenlight::runtime {

// An edit, and the restart that loads it.
struct Change {
  Edit edit;
  Wanted wanted;
  std::string token;  // Stands for the outcome, so that a grant or a failure applies to this change and no other.
};

// What became of earlier changes on this host.
struct History {
  std::map<std::string, Finding> failures;  // By token.
  bool any_succeeded = false;
};

struct Plan {
  api::Injection injection = api::Injection::kNone;  // kNone: GPUs must wait, and findings[0] says for what.
  std::optional<Change> change;
  Findings findings;
  std::string cdi_folder;
  std::string low_level_runtime = "runc";  // What our handler hands over to.
};

// Where the runtime does not answer, this plans from its files alone.
Plan PlanRuntime(const Observation& seen, const api::RuntimeSettings& settings, const History& history);
// For one who will act on the plan: where the runtime does not answer, it says to wait.
Plan PlanForLiveRuntime(const Observation& seen, const api::RuntimeSettings& settings, const History& history);

bool IsSatisfied(const Live& live, const Wanted& wanted);

}  // namespace greenlight::runtime
