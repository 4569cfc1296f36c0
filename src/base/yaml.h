#pragma once

#include <string>

#include "base/json.h"

namespace greenlight {

// The first document of `text`, typed as Kubernetes' tools type it. Errors give the line.
Result<Json> ParseYaml(const std::string& text);

}  // namespace greenlight
