#include "transaction/revert.h"

#include <ranges>
#include <span>

namespace greenlight::transaction {
namespace {

using Lines = std::vector<std::string_view>;
using Stretch = std::span<const std::string_view>;

constexpr size_t kMostCells = 8'000'000;  // Two files of about 2,800 lines.
constexpr size_t kUnmatched = SIZE_MAX;

Lines LinesOf(std::string_view text) {
  Lines lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
    text.remove_prefix(lines.back().size());
  }
  return lines;
}

// For each line of `one`, its place in `other` by a longest common subsequence; and last, the end of `other`.
std::vector<size_t> Match(const Lines& one, const Lines& other) {
  const size_t width = other.size() + 1;
  std::vector<std::uint16_t> common((one.size() + 1) * width);
  for (size_t i = one.size(); i-- > 0;) {
    for (size_t j = other.size(); j-- > 0;) {
      const size_t at = (i * width) + j;
      common[at] = one[i] == other[j] ? common[at + width + 1] + 1 : std::max(common[at + width], common[at + 1]);
    }
  }
  std::vector<size_t> places(one.size(), kUnmatched);
  for (size_t i = 0, j = 0; i < one.size() && j < other.size();) {
    if (one[i] == other[j]) {
      places[i++] = j++;
    } else {
      ++(common[((i + 1) * width) + j] >= common[(i * width) + j + 1] ? i : j);
    }
  }
  places.push_back(other.size());
  return places;
}

std::string TextOf(Stretch lines) {
  std::string text;
  for (const std::string_view line : lines) text += line;
  return text;
}

// Settings that follow a table of ours would end up in the table before it.
bool ContinuesOurTable(Stretch ours, Stretch rest) {
  const auto is_header = [](std::string_view line) { return Trim(line).starts_with('['); };
  const auto next = std::ranges::find_if(
      rest, [](std::string_view line) { return !Trim(line).empty() && !Trim(line).starts_with('#'); });
  return std::ranges::any_of(ours, is_header) && next != rest.end() && !is_header(*next);
}

std::optional<std::string> Resolve(Stretch before, Stretch after, Stretch current) {
  if (std::ranges::equal(after, before) || std::ranges::equal(current, before)) return TextOf(current);
  if (std::ranges::equal(after, current)) return TextOf(before);
  const auto ours = std::ranges::search(current, after);
  if (ours.empty() || ContinuesOurTable(after, {ours.end(), current.end()})) return std::nullopt;
  return TextOf({current.begin(), ours.begin()}) + TextOf(before) + TextOf({ours.end(), current.end()});
}

Result<> Revert(const host::Host& host, const FileEdit& edit) {
  if (!host.Exists(edit.path)) return {};
  const std::string current = TRY(host.ReadFile(edit.path));
  const std::optional<std::string> reverted = Unapply(edit.before.value_or(""), edit.after, current);
  if (!reverted) return Fail(ErrorKind::kConflict, "{}: our lines in it have been edited since", edit.path);
  return !edit.before && Trim(*reverted).empty() ? host.Remove(edit.path) : host.WriteFile(edit.path, *reverted);
}

}  // namespace

std::optional<std::string> Unapply(std::string_view before, std::string_view after, std::string_view current) {
  if (current == after || current == before) return std::string(before);
  const Lines old_lines = LinesOf(before);
  const Lines base = LinesOf(after);
  const Lines lines = LinesOf(current);
  if ((base.size() + 1) * (std::max(old_lines.size(), lines.size()) + 1) > kMostCells) return std::nullopt;
  const std::vector<size_t> in_old = Match(base, old_lines);
  const std::vector<size_t> in_current = Match(base, lines);
  std::string merged;
  // Between two lines that all three have, the three stretches are weighed.
  for (size_t i = 0, from = 0, old_from = 0, current_from = 0; i <= base.size(); ++i) {
    if (in_old[i] == kUnmatched || in_current[i] == kUnmatched) continue;
    const auto stretch =
        Resolve(Stretch(old_lines).subspan(old_from, in_old[i] - old_from), Stretch(base).subspan(from, i - from),
                Stretch(lines).subspan(current_from, in_current[i] - current_from));
    if (!stretch) return std::nullopt;
    merged += *stretch;
    if (i < base.size()) merged += base[i];
    from = i + 1;
    old_from = in_old[i] + 1;
    current_from = in_current[i] + 1;
  }
  return merged;
}

Strings RevertAll(const host::Host& host, const Journal& journal) {
  StringMap left;  // A file that cannot take one step back takes no further one.
  for (const Entry& entry : std::views::reverse(journal)) {
    if (entry.phase != Phase::kSucceeded && entry.phase != Phase::kApplying && entry.phase != Phase::kUndoing) continue;
    for (const FileEdit& edit : entry.change.edits) {
      if (left.contains(edit.path)) continue;
      if (const Result<> reverted = Revert(host, edit); !reverted) left[edit.path] = reverted.error().message;
    }
  }
  Strings reasons;
  for (const auto& [path, why] : left) reasons.push_back(why);
  return reasons;
}

}  // namespace greenlight::transaction
