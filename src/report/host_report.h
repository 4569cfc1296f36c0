#pragma once

#include "node/inspect.h"
#include "report/terminal.h"

// `greenlight inspect`.
namespace greenlight::report {

Json AsJson(const node::Inspection& inspection);
std::string Render(const node::Inspection& inspection, Style style);

}  // namespace greenlight::report
