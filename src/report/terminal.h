#pragma once

#include "finding/finding.h"

// Text for people. All that passes through here is made printable, since much of it comes from nodes.
namespace greenlight::report {

struct Style {
  bool colour = false;
};

// Aligned columns. An empty cell shows as "-".
std::string Table(const std::vector<Strings>& rows);

// Each with its cause, evidence and fix. The same finding on several nodes is shown once.
std::string Explain(const Findings& findings, Style style);

}  // namespace greenlight::report
