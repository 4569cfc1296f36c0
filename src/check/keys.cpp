#include <numeric>

#include "check/document.h"

namespace greenlight::embedded {
const char* KnownKeys();
}  // namespace greenlight::embedded

namespace greenlight::check {
namespace {

// Edits from one to the other, where swapping two neighbours is one.
size_t Distance(std::string_view one, std::string_view other) {
  std::vector<std::vector<size_t>> cost(one.size() + 1, std::vector<size_t>(other.size() + 1));
  std::iota(cost[0].begin(), cost[0].end(), 0);
  for (size_t i = 1; i <= one.size(); ++i) {
    cost[i][0] = i;
    for (size_t j = 1; j <= other.size(); ++j) {
      cost[i][j] = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1,
                             cost[i - 1][j - 1] + static_cast<size_t>(one[i - 1] != other[j - 1])});
      if (i > 1 && j > 1 && one[i - 1] == other[j - 2] && one[i - 2] == other[j - 1])
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
    }
  }
  return cost.back().back();
}

// The shallowest path to a key of that name, for one that is only in the wrong place.
std::string WhereItBelongs(const Json& schema, const std::string& key) {
  std::vector<std::pair<std::string, const Json*>> level = {{"", &schema}};
  while (!level.empty()) {
    std::vector<std::pair<std::string, const Json*>> deeper;
    Strings found;
    for (const auto& [prefix, part] : level) {
      for (const auto& [name, inner] : Members(Items(*part).empty() ? *part : Items(*part).front())) {
        if (name == key) found.push_back(prefix + key);
        deeper.emplace_back(Format("{}{}.", prefix, std::string_view(name)), &inner);
      }
    }
    if (!found.empty()) return found.size() <= 2 ? Join(found, " or ") : "";
    level = std::move(deeper);
  }
  return "";
}

struct KeyCheck {
  const Json& root;
  bool fatal;

  void Unknown(const Node& node, const std::string& key, const Json& schema) const {
    Strings known;
    for (const auto& [name, inner] : Members(schema)) known.emplace_back(name);
    std::string meant = Nearest(key, known);
    if (meant.empty()) meant = WhereItBelongs(root, key);
    const bool generic = node.reason == std::string_view(reason::kSettingInvalid);
    std::string fix =
        meant.empty() ? "take it out; the keys here are " + JoinSome(known, 12) : Format("did you mean {}?", meant);
    if (key.contains('.') && meant.empty())
      fix = "write the parts of a path as maps within each other; dots work only with --set";
    node.passage.file.Remark(node.Line(),
                             {.reason = generic ? reason::kSettingUnknown : node.reason,
                              .severity = fatal || !meant.empty() ? Severity::kError : Severity::kWarning,
                              .cause = Format("{} is no known key{}", node.path, fatal ? "" : ", so it has no effect"),
                              .fix = fix});
  }

  void Walk(const Node& node, const Json& schema) const {
    const Json& value = node.value;
    if (value.is_null() || schema == "any") return;
    const auto expect = [&](bool holds, const char* what) {
      if (!holds) node.Reject(Format("{} must be {}", node.path, what));
      return holds;
    };
    if (schema == "flag") expect(value.is_bool(), "true or false, without quotes");
    if (schema == "number") expect(value.is_number(), "a whole number, without quotes");
    if (schema == "text") expect(!value.is_structured(), "a single value");
    if (schema.is_array() && expect(value.is_array() || value == JsonObject(), "a list")) {
      for (const Node& item : node.Children()) Walk(item, Items(schema).front());
    }
    if (!schema.is_object() || !expect(value.is_object() || value == JsonArray(), "a map")) return;
    for (const auto& [key, member] : Members(value)) {
      const Json& known = Members(schema).contains(key) ? Member(schema, key) : Member(schema, "*");
      if (known.is_null()) {
        Unknown(node[key], key, schema);
      } else {
        Walk(node[key], known);
      }
    }
  }
};

}  // namespace

std::string Nearest(std::string_view word, const Strings& candidates) {
  std::string nearest;
  size_t least =
      word.size() < 4 ? 1 : 2 + static_cast<size_t>(word.size() >= 8) + static_cast<size_t>(word.size() >= 16);
  for (const std::string& candidate : candidates) {
    const size_t distance = Distance(Lower(word.substr(0, 100)), Lower(candidate));
    if (distance < least) std::tie(least, nearest) = std::pair(distance, candidate);
  }
  return nearest;
}

void CheckKeys(const Node& node, std::string_view schema, bool unknown_is_fatal) {
  static const Json kSchemas = ParseYaml(embedded::KnownKeys()).value();
  KeyCheck{Member(kSchemas, schema), unknown_is_fatal}.Walk(node, Member(kSchemas, schema));
}

}  // namespace greenlight::check
