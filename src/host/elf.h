#pragma once

#include <optional>
#include <string>

#include "host/host.h"

namespace greenlight::host {

// The name by which programs load a shared library: its SONAME, or "" if it has none. Nothing for a file that is no
// 64-bit ELF object.
std::optional<std::string> ReadSoname(const Host& host, std::string_view path);

}  // namespace greenlight::host
