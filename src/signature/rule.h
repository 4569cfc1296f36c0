#pragma once

#include <span>

#include "finding/finding.h"
#include "signature/context.h"

namespace greenlight::signature {

struct Hit {
  std::string line;
  Strings groups;  // The pattern's, from the first.
  const Context& context;
  std::string_view log;
};

// One way in which a fault shows in text. Patterns are RE2's, and ignore case.
struct Rule {
  const char* pattern;
  Finding (*explain)(const Hit&);
  const char* needs = nullptr;  // Somewhere else in the text.
};

// The later an install got, the earlier its rule: what it survived on the way is not why it failed.
std::span<const Rule> InstallerRules();

}  // namespace greenlight::signature
