#pragma once

#include <string>

#include "base/json.h"

namespace greenlight {

// Where things are in a document. A path is as "spec.env[0].name", and lines count from 1.
struct YamlPlaces {
  std::map<std::string, int> lines;
  std::vector<std::pair<std::string, int>> repeated_keys;
};

// The first document of `text`. Unquoted integers, true and false get their types; all else is text. Errors give the
// line. With `places`, unquoted yes, no, on and off are booleans too, as Helm and kubectl take them.
Result<Json> ParseYaml(const std::string& text, YamlPlaces* places = nullptr);

// In block style, as kubectl prints it.
std::string WriteYaml(const Json& value);

}  // namespace greenlight
