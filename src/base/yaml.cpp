#include "base/yaml.h"

#include <yaml-cpp/yaml.h>

namespace greenlight {
namespace {

Json ConvertScalar(const YAML::Node& node) {
  const std::string& text = node.Scalar();
  if (node.Tag() != "?") return Json(text);  // Quoted, so text whatever it looks like.
  // Only where the value spells the same text again, so that a name such as "n" or "007" is not lost.
  if (Lower(text) == "true" || Lower(text) == "false") return Json(Lower(text) == "true");
  if (const auto number = ParseInt(text); number && std::to_string(*number) == text) return Json(*number);
  return Json(text);
}

// Aliases let a short file stand for an endless one, hence the budget of values and the limit on depth.
Result<Json> Convert(const YAML::Node& node, int depth, int& budget) {
  if (--budget < 0 || depth > 100) return Fail(ErrorKind::kInvalid, "its aliases expand without end");
  if (node.IsScalar()) return ConvertScalar(node);
  if (node.IsSequence()) {
    JsonArray array;
    for (const YAML::Node& item : node) array.push_back(TRY(Convert(item, depth + 1, budget)));
    return array;
  }
  if (!node.IsMap()) return Json();
  JsonObject object;
  JsonArray merged;
  for (const auto& entry : node) {
    const std::string& key = entry.first.Scalar();
    Json value = TRY(Convert(entry.second, depth + 1, budget));
    if (key == "<<") {
      merged = value.is_array() ? Items(value) : JsonArray(1, value);
    } else {
      object[key] = std::move(value);
    }
  }
  for (const Json& base : merged) object.insert(Members(base).begin(), Members(base).end());
  return object;
}

}  // namespace

Result<Json> ParseYaml(const std::string& text) {
  try {
    int budget = 1'000'000;
    return Convert(YAML::Load(text), 0, budget);
  } catch (const YAML::Exception& error) {
    return Fail(ErrorKind::kInvalid, "line {}: {}", error.mark.line + 1, error.msg);
  }
}

}  // namespace greenlight
