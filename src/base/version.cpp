#include "base/version.h"

#include "base/text.h"

namespace greenlight {
namespace {

std::vector<std::int64_t> Numbers(std::string_view version) {
  if (version.starts_with('v')) version.remove_prefix(1);
  std::vector<std::int64_t> numbers;
  for (const std::string& part : Split(version.substr(0, version.find_first_not_of("0123456789.")), ".")) {
    numbers.push_back(ParseInt(part).value_or(0));
  }
  while (!numbers.empty() && numbers.back() == 0) numbers.pop_back();
  return numbers;
}

}  // namespace

bool IsAtLeast(std::string_view version, std::string_view wanted) { return Numbers(version) >= Numbers(wanted); }

}  // namespace greenlight
