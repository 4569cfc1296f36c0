#pragma once

#include <sys/stat.h>

#include <functional>
#include <optional>

#include "cdi/spec.h"

// Decisions about a container's config.json.
namespace greenlight::inject {

// The GPUs that NVIDIA_VISIBLE_DEVICES asks for. Nothing if the container is to be left as it is; an empty list for the
// driver's files without a GPU.
std::optional<Strings> RequestedGpus(const Json& config, bool accept_unprivileged);

using StatFunction = std::function<Result<struct stat>(const std::string& host_path)>;

// Adds to `config`. All that it has already stays, unknown fields included.
Result<> ApplyEdits(Json& config, const cdi::Edits& edits, const StatFunction& stat_of);

}  // namespace greenlight::inject
