#include "finding/finding.h"

#include "base/format.h"

namespace greenlight {
namespace {

constexpr std::string_view kBeforeFix = ". Fix: ";

}  // namespace

bool HasError(const Findings& findings) {
  return std::ranges::any_of(findings, [](const Finding& finding) { return finding.severity == Severity::kError; });
}

std::string Summarize(const Finding& finding) {
  std::string text = Shorten(finding.cause, 300);
  if (!finding.evidence.empty()) text += Format(" ({})", Shorten(Join(finding.evidence, "; "), 400));
  if (!finding.fix.empty()) text += Format("{}{}", kBeforeFix, Shorten(finding.fix, 400));
  return Printable(text);
}

Finding FromSummary(std::string reason, std::string_view summary) {
  const size_t split = summary.rfind(kBeforeFix);
  Finding finding{.reason = std::move(reason), .cause = std::string(summary.substr(0, split))};
  if (split != std::string_view::npos) finding.fix = summary.substr(split + kBeforeFix.size());
  return finding;
}

}  // namespace greenlight
