#pragma once

#include "compat/releases.h"
#include "compat/systems.h"

namespace greenlight::signature {

// What is known of the machine that printed a log, so that a fix can name it. What is not known is empty.
struct Context {
  std::string node;
  compat::Driver driver;
  std::string kernel;
  compat::System system;
  Strings device_ids;
};

}  // namespace greenlight::signature
