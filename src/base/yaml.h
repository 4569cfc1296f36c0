#pragma once

#include <string>

#include "base/json.h"

namespace greenlight {

// The first document of `text`. Unquoted integers, true and false get their types; all else is text. Errors give the
// line.
Result<Json> ParseYaml(const std::string& text);

}  // namespace greenlight
