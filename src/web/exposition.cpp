#include "web/exposition.h"

#include "base/format.h"

namespace greenlight::web {
namespace {

std::string Escaped(std::string_view text, std::string_view special) {
  std::string escaped;
  for (const char letter : text) {
    if (special.contains(letter)) escaped += '\\';
    escaped += letter == '\n' ? 'n' : letter;
  }
  return escaped;
}

}  // namespace

std::string Label(std::string_view name, std::string_view value) {
  return Format("{}=\"{}\"", name, Escaped(value, "\\\n\""));
}

void Exposition::Family(std::string_view name, std::string_view type, std::string_view help) {
  name_ = name;
  heading_ = Format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, Escaped(help, "\\\n"), type);
}

void Exposition::Add(std::string_view labels, std::string_view value) {
  text_.append(heading_).append(name_);
  heading_.clear();
  if (!labels.empty()) text_.append("{").append(labels).append("}");
  text_.append(" ").append(value).append("\n");
}

void Exposition::Gauge(std::string_view name, std::string_view help, std::string_view labels, std::int64_t value) {
  Family(name, "gauge", help);
  Add(labels, value);
}

}  // namespace greenlight::web
