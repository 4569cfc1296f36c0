#include "runtime/json_edit.h"

#include <boost/json/stream_parser.hpp>

namespace greenlight::runtime {
namespace {

constexpr std::string_view kSpace = " \t\r\n";

// Where each thing is in a document that is known to be valid.
class Layout {
 public:
  explicit Layout(std::string_view text) : text_(text) {}

  [[nodiscard]] size_t SkipSpace(size_t at) const { return text_.find_first_not_of(kSpace, at); }

  [[nodiscard]] size_t EndOfValue(size_t at) const {
    if (!std::string_view("{[\"").contains(text_[at])) return text_.find_first_of(",}] \t\r\n", at);
    for (int depth = 0;; ++at) {
      if (text_[at] == '"') {
        for (++at; text_[at] != '"'; ++at) at += text_[at] == '\\' ? 1 : 0;
      } else if (text_[at] == '{' || text_[at] == '[') {
        ++depth;
      } else if (text_[at] == '}' || text_[at] == ']') {
        --depth;
      }
      if (depth == 0) return at + 1;
    }
  }

  // The start of the value of the last member of that name, in the object that starts at `object`.
  [[nodiscard]] std::optional<size_t> Member(size_t object, std::string_view name) const {
    std::optional<size_t> found;
    for (size_t at = SkipSpace(object + 1); text_[at] == '"';) {
      const size_t value = SkipSpace(SkipSpace(EndOfValue(at)) + 1);
      if (Text(ParseJson(text_.substr(at, EndOfValue(at) - at)).value_or(Json())) == name) found = value;
      at = SkipSpace(EndOfValue(value));
      if (text_[at] == ',') at = SkipSpace(at + 1);
    }
    return found;
  }

  [[nodiscard]] std::string IndentAt(size_t at) const {
    const size_t start = text_.rfind('\n', at) + 1;
    return std::string(text_.substr(start, text_.find_first_not_of(" \t", start) - start));
  }

 private:
  std::string_view text_;
};

// `line` begins a line at the value's own depth, and is empty in a file that is all on one.
std::string Write(const Json& value, const std::string& line, const std::string& step) {
  if (Members(value).empty()) return Serialize(value);
  const std::string inner = line.empty() ? "" : line + step;
  Strings members;
  for (const auto& [key, member] : Members(value)) {
    members.push_back(Format("{}{}: {}", inner, Serialize(Json(key)), Write(member, inner, step)));
  }
  return Format("{{{}{}}}", Join(members, ","), line);
}

std::string Splice(std::string text, const Strings& path, const Json& wanted) {
  const Layout layout(text);
  size_t at = text.find('{');
  const bool on_one_line = !Trim(text.substr(at)).contains('\n') && text[layout.SkipSpace(at + 1)] != '}';
  const std::string newline = on_one_line ? "" : (text.contains("\r\n") ? "\r\n" : "\n");
  std::string step = layout.IndentAt(layout.SkipSpace(at + 1));
  if (step.empty()) step = "  ";
  const auto line_at = [&](size_t place) { return on_one_line ? "" : newline + layout.IndentAt(place); };

  const Json* value = &wanted;
  for (const std::string& key : path) {
    if (text[at] != '{') break;
    value = &At(*value, key);
    if (const std::optional<size_t> member = layout.Member(at, key)) {
      at = *member;
      continue;
    }
    const size_t last = text.find_last_not_of(kSpace, layout.EndOfValue(at) - 2);
    const std::string inner = on_one_line ? "" : line_at(at) + step;
    const std::string member = Format("{}{}: {}", inner, Serialize(Json(key)), Write(*value, inner, step));
    return text.insert(last + 1, last == at ? member + (text[at + 1] == '}' ? line_at(at) : "") : "," + member);
  }
  return text.replace(at, layout.EndOfValue(at) - at, Write(*value, line_at(at), step));
}

}  // namespace

Result<Json> ParseJsonFile(std::string_view text) {
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  if (Trim(text).empty()) return JsonObject();
  boost::json::stream_parser parser;
  boost::json::error_code error;
  const size_t read = parser.write(text, error);
  if (!error) parser.finish(error);
  if (error) {
    const size_t line = std::ranges::count(text.substr(0, std::min(read, text.find_last_not_of(kSpace))), '\n') + 1;
    return Fail(ErrorKind::kInvalid, "line {}: it is not JSON ({})", line, error.message());
  }
  Json document = parser.release();
  if (!document.is_object()) return Fail(ErrorKind::kInvalid, "line 1: it is not a JSON object");
  return document;
}

Result<std::string> SetJson(std::string_view text, const Strings& path, const Json& value) {
  Json wanted = TRY(ParseJsonFile(text));
  Json* place = &wanted;
  for (const std::string& key : path) place = &MakeMember(*place, key);
  if (*place == value) return std::string(text);
  *place = value;
  std::string edited = Splice(text.contains('{') ? std::string(text) : Format("{}{{}}\n", text), path, wanted);
  if (ParseJsonFile(edited) == wanted) return edited;
  return Fail(ErrorKind::kUnsupported, "there is no way to set {} that leaves the rest as it is", Join(path, "."));
}

}  // namespace greenlight::runtime
