#pragma once

#include "finding/finding.h"

// `greenlight check`: what is wrong in a file, and what would be ignored.
namespace greenlight::check {

struct Remark {
  Finding finding;
  std::string file;
  int line = 0;
};

struct Outcome {
  Strings kinds;  // What the file was taken for.
  std::vector<Remark> remarks;
  Strings ignored;
};

// `text` is UTF-8.
Outcome CheckFile(const std::string& name, std::string_view text);

}  // namespace greenlight::check
