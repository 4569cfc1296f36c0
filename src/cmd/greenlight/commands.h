#pragma once

#include <string>

#include "base/result.h"
#include "base/text.h"

namespace greenlight {

struct Options {
  std::string kubeconfig;
  std::string context;
  std::string name_space;
  std::string output = "text";
  std::string host_root = "/";
  bool validate = false;
  std::string node;
  Strings arguments;
};

// Each prints its result and says whether all is well. An error means that it could not look.
Result<bool> RunStatus(const Options& options);
Result<bool> RunInspect(const Options& options);
Result<bool> RunSmi(const Options& options);

}  // namespace greenlight
