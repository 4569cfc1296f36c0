#include "base/flags.h"

namespace greenlight {

std::string Flags::Get(std::string_view name, std::string_view fallback) const {
  const Strings all = All(name);
  return all.empty() ? std::string(fallback) : all.back();
}

Strings Flags::All(std::string_view name) const {
  Strings all;
  for (const auto& [key, value] : values) {
    if (key == name) all.push_back(value);
  }
  return all;
}

Result<Flags> ParseFlags(const Strings& arguments, std::initializer_list<std::string_view> known) {
  Flags flags;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string& argument = arguments[i];
    if (!argument.starts_with("--")) {
      flags.words.push_back(argument);
      continue;
    }
    const size_t equals = argument.find('=');
    const std::string name = argument.substr(0, equals).substr(2);
    if (!Contains(known, name)) {
      return Fail(ErrorKind::kInvalid, "unknown flag --{}; the flags are --{}", name,
                  Join({known.begin(), known.end()}, ", --"));
    }
    if (equals != std::string::npos) {
      flags.values.emplace_back(name, argument.substr(equals + 1));
    } else if (++i < arguments.size()) {
      flags.values.emplace_back(name, arguments[i]);
    } else {
      return Fail(ErrorKind::kInvalid, "--{} needs a value", name);
    }
  }
  return flags;
}

}  // namespace greenlight
