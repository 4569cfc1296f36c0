#include "api/condition.h"

#include <algorithm>

namespace greenlight::api {

Condition MakeCondition(std::string type, bool holds, std::string reason, std::string message) {
  return {std::move(type), holds ? "True" : "False", std::move(reason), std::move(message)};
}

bool IsKubeletCondition(std::string_view type) {
  return type == "Ready" || type == "MemoryPressure" || type == "DiskPressure" || type == "PIDPressure" ||
         type == "NetworkUnavailable";
}

Condition FindCondition(const Conditions& conditions, std::string_view type) {
  const auto found = std::ranges::find(conditions, type, &Condition::type);
  return found == conditions.end() ? Condition() : *found;
}

void Stamp(Conditions& conditions, const Conditions& before, const std::string& now) {
  for (Condition& condition : conditions) {
    const Condition old = FindCondition(before, condition.type);
    condition.since = old.status == condition.status && !old.since.empty() ? old.since : now;
  }
}

}  // namespace greenlight::api
