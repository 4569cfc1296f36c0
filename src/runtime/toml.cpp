#include "runtime/toml.h"

#include <toml++/toml.h>

#include <span>
#include <sstream>

namespace greenlight::runtime {
namespace {

using Keys = std::span<const std::string>;

// toml++ recurses once for each part of a dotted key, with no limit of its own.
constexpr int kMostDotsInALine = 1000;

Result<toml::table> Parse(std::string_view text) {
  int line = 1;
  int dots = 0;
  for (const char letter : text) {
    if (letter == '\n') {
      ++line;
      dots = 0;
    } else if (letter == '.' && ++dots > kMostDotsInALine) {
      return Fail(ErrorKind::kInvalid, "line {}: it has more than {} dots", line, kMostDotsInALine);
    }
  }
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    return Fail(ErrorKind::kInvalid, "line {}: {}", error.source().begin.line, error.description());
  }
}

Json Convert(const toml::node& node) {
  if (const auto* table = node.as_table()) {
    JsonObject object;
    for (const auto& [key, member] : *table) object[key.str()] = Convert(member);
    return object;
  }
  if (const auto* array = node.as_array()) {
    JsonArray items;
    for (const toml::node& item : *array) items.push_back(Convert(item));
    return items;
  }
  if (const auto* text = node.as_string()) return Json(text->get());
  if (const auto* number = node.as_integer()) return Json(number->get());
  if (const auto* number = node.as_floating_point()) return Json(number->get());
  if (const auto* flag = node.as_boolean()) return Json(flag->get());
  std::ostringstream text;
  text << toml::node_view(node);
  return Json(text.str());
}

std::string WriteKeys(Keys keys) {
  Strings written;
  for (const std::string& key : keys) {
    const auto plain = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_' || letter == '-'; };
    written.push_back(!key.empty() && std::ranges::all_of(key, plain) ? key : Serialize(Json(key)));
  }
  return Join(written, ".");
}

// JSON's scalars are TOML's too.
std::string WriteInline(const Json& value) {
  Strings parts;
  for (const Json& item : Items(value)) parts.push_back(WriteInline(item));
  for (const auto& [key, member] : Members(value)) {
    parts.push_back(Format("{} = {}", WriteKeys(Strings{key}), WriteInline(member)));
  }
  if (value.is_primitive()) return Serialize(value);
  return value.is_array() ? Format("[{}]", Join(parts, ", ")) : Format("{{{}}}", Join(parts, ", "));
}

std::string WriteTable(const Strings& path, const Json& table, std::string_view newline) {
  std::string own;
  std::string below;
  for (const auto& [key, member] : Members(table)) {
    if (member.is_object()) {
      Strings deeper = path;
      deeper.emplace_back(key);
      below += WriteTable(deeper, member, newline);
    } else {
      own += Format("  {} = {}{}", WriteKeys(Strings{key}), WriteInline(member), newline);
    }
  }
  return Format("{0}[{1}]{0}{2}{3}", newline, WriteKeys(path), own, below);
}

// Finds the ways to write one value into a document. Whether a way is right is for the parser to say.
class Splicer {
 public:
  Splicer(std::string_view text, const toml::table& root, const Strings& path, const Json& value)
      : text_(text), newline_(text.contains("\r\n") ? "\r\n" : "\n"), path_(path), value_(value) {
    for (const toml::node* node = &root; node != nullptr;) {
      found_.push_back(node);
      node =
          found_.size() <= path.size() && node->is_table() ? node->as_table()->get(path[found_.size() - 1]) : nullptr;
    }
  }

  // The tidiest first.
  [[nodiscard]] Strings Candidates() const {
    if (found_.size() > path_.size()) {
      const toml::source_region& old = found_.back()->source();
      return {Splice(Offset(old.begin), Offset(old.end), WriteInline(value_))};
    }
    Strings candidates;
    if (value_.is_object()) {
      candidates.push_back(Appended(path_, value_));
    } else {
      if (found_.size() == path_.size()) candidates.push_back(Inside(path_.size() - 1));
      candidates.push_back(Appended({path_.begin(), path_.end() - 1}, JsonObject{{path_.back(), value_}}));
    }
    for (size_t depth = found_.size(); depth-- > 0;) candidates.push_back(Inside(depth));
    return candidates;
  }

 private:
  // toml++ counts lines and characters, not bytes.
  [[nodiscard]] size_t Offset(const toml::source_position& position) const {
    size_t at = 0;
    for (size_t line = 1; line < position.line; ++line) at = EndOfLine(at);
    for (size_t column = 1; column < position.column && at < text_.size(); ++column) {
      ++at;
      while (at < text_.size() && (static_cast<unsigned char>(text_[at]) & 0xC0U) == 0x80U) ++at;
    }
    return at;
  }

  [[nodiscard]] size_t EndOfLine(size_t at) const { return std::min(text_.find('\n', at), text_.size() - 1) + 1; }

  [[nodiscard]] std::string Splice(size_t from, size_t to, std::string_view replacement) const {
    return Format("{}{}{}", text_.substr(0, from), replacement, text_.substr(to));
  }

  [[nodiscard]] std::string WithLines(size_t at, std::string_view lines) const {
    return Splice(at, at, Format("{}{}", at == 0 || text_[at - 1] == '\n' ? "" : newline_, lines));
  }

  [[nodiscard]] std::string Appended(const Strings& path, const Json& table) const {
    return WithLines(text_.size(), WriteTable(path, table, newline_));
  }

  // As the first entry of the table that is `depth` keys down.
  [[nodiscard]] std::string Inside(size_t depth) const {
    const std::string entry = Format("{} = {}", WriteKeys(Keys(path_).subspan(depth)), WriteInline(value_));
    if (depth == 0) return WithLines(0, Format("{}{}", entry, newline_));
    const toml::table* table = found_[depth]->as_table();
    const size_t start = Offset(found_[depth]->source().begin);
    if (table != nullptr && table->is_inline() && start < text_.size()) {
      return Splice(start + 1, start + 1, Format(" {}{}", entry, table->empty() ? "" : ","));
    }
    const std::string indent(found_[depth]->source().begin.column + 1, ' ');
    return WithLines(EndOfLine(start), Format("{}{}{}", indent, entry, newline_));
  }

  std::string_view text_;
  std::string_view newline_;
  const Strings& path_;
  const Json& value_;
  std::vector<const toml::node*> found_;  // The root, then each node of the path that exists.
};

}  // namespace

Result<Json> ParseToml(std::string_view text) { return Convert(TRY(Parse(text))); }

Result<Json> ParseToml(const ConfigFile& file) {
  Result<Json> parsed = ParseToml(file.content.value_or(""));
  if (!parsed) return Fail(parsed.error().While(file.path));
  return parsed;
}

Result<std::string> SetToml(std::string_view text, const Strings& path, const Json& value) {
  const toml::table root = TRY(Parse(text));
  if (text.starts_with(kByteOrderMark)) {
    return std::string(kByteOrderMark) + TRY(SetToml(text.substr(kByteOrderMark.size()), path, value));
  }
  Json wanted = Convert(root);
  Json* place = &wanted;
  for (const std::string& key : path) place = &MakeMember(*place, key);
  if (*place == value) return std::string(text);
  if (place->is_object() && value.is_object()) {
    std::string edited(text);
    for (const auto& [key, member] : Members(value)) {
      Strings deeper = path;
      deeper.emplace_back(key);
      edited = TRY(SetToml(edited, deeper, member));
    }
    return edited;
  }
  *place = value;

  for (std::string& candidate : Splicer(text, root, path, value).Candidates()) {
    if (ParseToml(candidate) == wanted) return std::move(candidate);
  }
  return Fail(ErrorKind::kUnsupported, "there is no way to set {} that leaves the rest as it is", WriteKeys(path));
}

}  // namespace greenlight::runtime
