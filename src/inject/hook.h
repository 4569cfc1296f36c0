#pragma once

#include "base/result.h"
#include "base/text.h"

namespace greenlight::inject {

// The createContainer hook: makes the libraries that the runtime has mounted findable in the container.
//
//   prepare [--link TARGET::PATH]... [--library PATH]...
//
// `state` is the OCI state that the runtime sends on standard input. Nothing from the image is run or mounted.
Result<> RunHook(const Strings& arguments, std::string_view state);

}  // namespace greenlight::inject
