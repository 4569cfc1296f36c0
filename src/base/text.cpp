#include "base/text.h"

#include <charconv>
#include <span>

#include "base/format.h"

namespace greenlight {
namespace {

bool IsContinuation(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U; }

// The length of the printable character that `text` begins with, or 0.
size_t PrintableLength(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return lead >= 0x20 && lead != 0x7F ? 1 : 0;
  const size_t length = 2 + static_cast<size_t>(lead >= 0xE0) + static_cast<size_t>(lead >= 0xF0);
  if (lead < 0xC2 || lead > 0xF4 || text.size() < length) return 0;
  std::uint32_t code = lead & (0xFFU >> (length + 1));
  for (const char byte : text.substr(1, length - 1)) {
    if (!IsContinuation(byte)) return 0;
    code = code << 6U | (static_cast<unsigned char>(byte) & 0x3FU);
  }
  constexpr std::uint32_t kLowest[] = {0xA0, 0x800, 0x10000};  // Below these: control codes and overlong forms.
  const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
  return code < kLowest[length - 2] || code > 0x10FFFF || surrogate ? 0 : length;
}

}  // namespace

std::string_view Trim(std::string_view text, std::string_view characters) {
  const size_t first = text.find_first_not_of(characters);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(characters) - first + 1);
}

Strings Split(std::string_view text, std::string_view separators) {
  Strings pieces;
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find_first_of(separators, start), text.size());
    if (const std::string_view piece = Trim(text.substr(start, end - start)); !piece.empty())
      pieces.emplace_back(piece);
    start = end + 1;
  }
  return pieces;
}

std::string Join(const Strings& pieces, std::string_view separator) {
  std::string text;
  for (const std::string& piece : pieces) {
    if (&piece != pieces.data()) text += separator;
    text += piece;
  }
  return text;
}

std::string JoinSome(const Strings& pieces, size_t most) {
  if (pieces.size() <= most) return Join(pieces, ", ");
  const auto first = std::span(pieces).first(most);
  return Format("{} and {} more", Join({first.begin(), first.end()}, ", "), pieces.size() - most);
}

std::string Count(size_t count, std::string_view noun) { return Format("{} {}{}", count, noun, count == 1 ? "" : "s"); }

bool IsAlphanumericOr(std::string_view text, std::string_view others) {
  return std::ranges::all_of(text, [&](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || others.contains(letter);
  });
}

std::string Lower(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return lower;
}

std::string Shorten(std::string_view text, size_t most) {
  if (text.size() <= most) return std::string(text);
  size_t end = most - std::min<size_t>(most, 3);
  while (end > 0 && IsContinuation(text[end])) --end;
  return Format("{}...", text.substr(0, end));
}

std::string Printable(std::string_view text) {
  std::string clean;
  for (text = Trim(text); !text.empty();) {
    const size_t length = PrintableLength(text);
    if (length > 0) {
      clean += text.substr(0, length);
    } else {
      clean += Trim(text.substr(0, 1)).empty() ? ' ' : '?';
    }
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return clean;
}

std::optional<std::int64_t> ParseInt(std::string_view text, int base) {
  text = Trim(text);
  if (base == 16 && text.starts_with("0x")) text.remove_prefix(2);
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return number;
}

std::optional<bool> ParseBool(std::string_view text) {
  const std::string word = Lower(Trim(text));
  if (word == "true" || word == "t" || word == "1") return true;
  if (word == "false" || word == "f" || word == "0") return false;
  return std::nullopt;
}

std::string Fingerprint(std::string_view text) {
  std::uint64_t hash = 0xCBF29CE484222325;  // FNV-1a. Fingerprints are stored, so it must never change.
  for (const char byte : text) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001B3;
  return Format("{:016x}", hash);
}

std::string_view BaseName(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string_view DirName(std::string_view path) {
  const size_t slash = path.rfind('/');
  return slash == std::string_view::npos ? "." : path.substr(0, std::max<size_t>(slash, 1));
}

std::string JoinPath(std::string_view folder, std::string_view name) {
  while (folder.ends_with('/')) folder.remove_suffix(1);
  while (name.starts_with('/')) name.remove_prefix(1);
  return Format("{}/{}", folder, name);
}

std::string_view Lookup(const StringMap& map, std::string_view key) {
  const auto found = map.find(key);
  return found == map.end() ? std::string_view() : found->second;
}

}  // namespace greenlight
