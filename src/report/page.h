#pragma once

#include "report/diagnosis_report.h"

// One HTML page that loads nothing and runs nothing.
namespace greenlight::report {

std::string RenderPage(const FleetReport& report);
std::string RenderPage(const DiagnosisReport& report);

}  // namespace greenlight::report
