#include "signature/engine.h"

#include <re2/re2.h>

#include "base/format.h"
#include "signature/rule.h"

namespace greenlight::signature {
namespace {

std::string AsEvidence(std::string_view line) { return Shorten(Printable(line), 300); }

std::optional<Finding> Apply(const Rule& rule, const Strings& lines, std::string_view log, const Context& context) {
  if (rule.needs != nullptr && !RE2::PartialMatch({log.data(), log.size()}, Format("(?i){}", rule.needs))) {
    return std::nullopt;
  }
  const RE2 pattern(Format("(?i){}", rule.pattern));
  std::vector<re2::StringPiece> pieces(pattern.NumberOfCapturingGroups() + 1);
  for (const std::string& line : lines) {
    if (!pattern.Match(line, 0, line.size(), RE2::UNANCHORED, pieces.data(), static_cast<int>(pieces.size()))) continue;
    Finding finding = rule.explain({line, Strings(pieces.begin() + 1, pieces.end()), context, log});
    finding.evidence = {AsEvidence(line)};
    return finding;
  }
  return std::nullopt;
}

// The last complaint before the clean-up, or else the last line before it.
std::string LastWords(const Strings& lines) {
  const RE2 clean_up(R"(^(\+|Stopping NV|Unloading NVIDIA|Unmounting NVIDIA|Caught signal|make.*: (\*\*\*|Leaving)))");
  const RE2 complaint(R"((?i)\b(error|fatal|failed|cannot|could not|unable|denied|not found|aborting)\b|^E: )");
  std::string last;
  int looked_at = 0;
  for (auto line = lines.rbegin(); line != lines.rend() && looked_at < 10; ++line) {
    if (RE2::PartialMatch(*line, clean_up)) continue;
    if (RE2::PartialMatch(*line, complaint)) return *line;
    if (looked_at++ == 0) last = *line;
  }
  return last.empty() ? "it printed nothing" : last;
}

}  // namespace

Finding ExplainFailedInstall(std::string_view log, const Context& context) {
  const Strings lines = Split(log, "\r\n");
  for (const Rule& rule : InstallerRules()) {
    if (std::optional<Finding> finding = Apply(rule, lines, log, context)) return *finding;
  }
  return {.reason = reason::kDriverInstallFailed,
          .cause = "the driver's installer failed",
          .evidence = {AsEvidence(LastWords(lines))},
          .fix = "remove what the evidence names; the whole output is in the log of the node's driver pod"};
}

}  // namespace greenlight::signature
