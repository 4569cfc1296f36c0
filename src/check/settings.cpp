// Helm values and resources, read as the operator would read them.
#include "api/settings.h"

#include "check/document.h"

namespace greenlight::embedded {
const char* PolicyFields();
}  // namespace greenlight::embedded

namespace greenlight::check {
namespace {

// Each is "path: problem", and a problem may quote anything.
void RejectAll(const Node& root, const std::string& problems) {
  Strings each;
  for (size_t at = 0, end = 0; at < problems.size(); at = end + 2) {
    end = std::min(problems.find("; ", at), problems.size());
    const std::string piece = problems.substr(at, end - at);
    const bool has_path = piece.contains(": ") && IsAlphanumericOr(piece.substr(0, piece.find(": ")), "._[]");
    if (has_path || each.empty()) {
      each.push_back(piece);
    } else {
      each.back() += "; " + piece;
    }
  }
  for (const std::string& problem : each) root.Find(problem.substr(0, problem.find(": "))).Reject(problem);
}

void NoteIgnored(const Node& root, Strings paths) {
  File& file = root.passage.file;
  std::erase_if(paths, [&](const std::string& path) {
    const int line = root.Find(path).Line();
    return std::ranges::any_of(file.outcome.remarks, [&](const Remark& each) {
      return each.finding.reason == reason::kSettingUnknown && each.line == line && root.Find(path).path != root.path;
    });
  });
  file.outcome.ignored.insert(file.outcome.ignored.end(), paths.begin(), paths.end());
}

void Resolve(const Node& root, const Json& spec, Json own) {
  if (Text(At(own, "image")).empty()) Make(own, "image") = "greenlight";
  const Result<api::Settings> settings = api::ResolveSettings(spec, JsonObject{{"greenlight", own}});
  if (settings) {
    NoteIgnored(root, settings->ignored);
  } else {
    RejectAll(root, settings.error().message);
  }
}

void Erase(Json& object, std::string_view key) {
  if (object.is_object()) object.as_object().erase(key);
}

}  // namespace

void CheckValues(const Node& values) {
  CheckKeys(values, "values");
  for (const char* section : {"devicePlugin", "migManager", "dcgmExporter"}) {
    const Node data = values.Find(Format("{}.config.data", section));
    if (data.Key() != "data") continue;
    if (data.value.is_string()) CheckPassage(data.Inner(), /*nested=*/true);
    for (const Node& entry : data.Children()) CheckPassage(entry.Inner(), /*nested=*/true);
  }

  static const Json kFields = ParseYaml(embedded::PolicyFields()).value();
  Json spec = values.value;
  Json own = At(spec, "greenlight");
  for (const char* key : {"operator", "priorityQuota", "monitoring", "removal"}) Erase(own, key);
  for (const char* section : {"devicePlugin", "migManager", "dcgmExporter"}) {
    if (!Flag(At(spec, section, "config", "create"))) continue;
    for (const char* key : {"create", "data"}) Erase(Make(spec, section, "config"), key);
  }
  for (const char* key : {"greenlight", "extraObjects", "global"}) Erase(spec, key);
  for (const auto& [section, keys] : Members(At(kFields, "chart"))) {
    for (const Json& key : Items(keys)) Erase(Make(spec, section), Text(key));
  }
  for (const auto& [section, defaults] : Members(At(kFields, "defaults"))) {
    for (const auto& [key, value] : Members(defaults)) {
      if (At(spec, section, key).is_null()) Make(spec, section, key) = value;
    }
  }
  Resolve(values, spec, own);
}

void CheckPolicy(const Node& spec) {
  CheckKeys(spec, "policy");
  Resolve(spec, spec.value, nullptr);
}

void CheckPool(const Node& object) {
  CheckKeys(object["spec"], "pool");
  const api::DriverPool pool = api::ReadDriverPool(object.value);
  RejectAll(object["spec"], pool.problem);
  NoteIgnored(object["spec"], pool.ignored);
}

}  // namespace greenlight::check
