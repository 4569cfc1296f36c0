#include "report/diagnosis_report.h"

#include "base/json_fields.h"

namespace greenlight::report {
namespace {

std::string ListUnder(std::string_view heading, const Strings& lines) {
  std::string text = lines.empty() ? "" : Format("\n{}\n", heading);
  for (const std::string& line : lines) text += Format("  {}\n", Printable(line));
  return text;
}

}  // namespace

bool DiagnosisReport::HasError() const {
  return std::ranges::any_of(
      faults, [](const signature::Diagnosis& each) { return each.finding.severity == Severity::kError; });
}

Json AsJson(const DiagnosisReport& report) {
  JsonArray findings;
  for (const signature::Diagnosis& fault : report.faults) {
    Json& finding = findings.emplace_back(ToJson(fault.finding));
    Make(finding, "nodes") = ToJson(Strings(fault.nodes.begin(), fault.nodes.end()));
    Make(finding, "count") = std::max<size_t>(fault.nodes.size(), 1);
    Make(finding, "effects") = ToJson(fault.effects);
  }
  return JsonObject{{"findings", findings},
                    {"symptoms", ToJson(report.symptoms)},
                    {"nodes", ToJson(report.nodes)},
                    {"lookedAt", ToJson(report.looked_at)},
                    {"notRead", ToJson(report.not_read)},
                    {"collectNext", ToJson(report.collect_next)}};
}

std::string Render(const DiagnosisReport& report, Style style) {
  std::string text = report.HasError() ? "" : "No fault found.\n";
  for (const signature::Diagnosis& fault : report.faults) {
    text += ExplainOne(fault.finding, {fault.nodes.begin(), fault.nodes.end()}, fault.effects, style);
  }
  Strings symptoms;
  for (const Finding& symptom : report.symptoms)
    symptoms.push_back(Format("{}: {}", symptom.cause, Join(symptom.evidence, "; ")));
  text += ListUnder("Seen, with no cause in sight:", symptoms) + ListUnder("Looked at:", report.looked_at) +
          ListUnder("Could not read:", report.not_read) + ListUnder("Collect next:", report.collect_next);
  return text.substr(text.starts_with('\n') ? 1 : 0);
}

}  // namespace greenlight::report
