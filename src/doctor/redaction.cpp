#include "doctor/redaction.h"

#include <re2/re2.h>

#include <deque>

#include "signature/place.h"

namespace greenlight::doctor {
namespace {

constexpr char kHidden[] = "REDACTED";
constexpr size_t kShortestSecret = 6;

bool IsSecretsName(std::string_view name) {
  return signature::Matches(
      name,
      R"((token|pass(word|wd|phrase)?|secret|[_-]key|apikey|credentials?|auth|dockerconfigjson)$|_(token|password|secret)_)");
}

// The first group of each stays.
const std::deque<RE2>& SecretPatterns() {
  static const std::deque<RE2> kPatterns = [] {
    std::deque<RE2> patterns;
    for (
        const char* pattern : {
            R"((-----BEGIN [A-Z ]*PRIVATE KEY-----)[^-]*)",
            R"(()\beyJ[\w-]{8,}(?:\.[\w-]+\.[\w-]*|[\w+/=]{20,}))",
            R"((\bnvapi-)[\w-]{8,})",
            R"((?i)(\bAuthorization["':= \\]+\w+ |\bBearer )[\w.+/=~-]{8,})",
            R"((?i)((?:token|passw(?:or)?d|_pass|secret|api_?key|[_-]key|credentials?|\bauth)\\?["']?[ \t]*[:=][ \t]*)(?:\\?"[^"\n]*"|'[^'\n]*'|[^\s"',;&]+))",
            R"((?i)(--(?:password|token|secret|api-?key) |\b(?:pro|ua) attach (?:--\S+ )*)\S+)",
        }) {
      patterns.emplace_back(pattern, RE2::Latin1);
    }
    return patterns;
  }();
  return kPatterns;
}

}  // namespace

std::string Redactor::Clean(std::string_view text) const {
  static const RE2 kUserInUrl(R"(://[^/\s"']+@)", RE2::Latin1);
  std::string clean(text);
  for (const std::string& secret : secrets_) {
    for (size_t at = clean.find(secret); at != std::string::npos; at = clean.find(secret, at + sizeof kHidden - 1)) {
      clean.replace(at, secret.size(), kHidden);
    }
  }
  RE2::GlobalReplace(&clean, kUserInUrl, Format("://{}@", kHidden));
  for (const RE2& pattern : SecretPatterns()) RE2::GlobalReplace(&clean, pattern, Format("\\1{}", kHidden));
  return clean;
}

Json Redactor::Hide(const Json& value) {
  if (!value.is_string() || value == "") return CleanObject(value);
  if (Text(value).size() >= kShortestSecret && !Text(value).starts_with('/')) secrets_.insert(Text(value));
  return kHidden;
}

Json Redactor::CleanObject(const Json& value) {
  if (value.is_string()) {
    const auto password = signature::Capture(Text(value), R"(://[^/\s:@]*:([^/\s]+)@)");
    if (password && password->front().size() >= kShortestSecret) secrets_.insert(password->front());
    return Json(Clean(Text(value)));
  }
  if (value.is_array()) {
    JsonArray items;
    std::string previous;
    for (const Json& item : Items(value)) {
      const bool after_flag = previous.starts_with('-') && !previous.contains('=') && IsSecretsName(previous);
      items.push_back(after_flag ? Hide(item) : CleanObject(item));
      previous = Text(item);
    }
    return items;
  }
  if (!value.is_object()) return value;
  JsonObject members;
  for (const auto& [key, member] : Members(value)) {
    if (key == "managedFields" || key == "kubectl.kubernetes.io/last-applied-configuration") continue;
    const bool hidden = IsSecretsName(key) || (key == "value" && IsSecretsName(Text(At(value, "name"))));
    members[key] = hidden ? Hide(member) : CleanObject(member);
  }
  return members;
}

}  // namespace greenlight::doctor
