#pragma once

#include "finding/finding.h"
#include "kube/client.h"

// What keeps Greenlight from taking a cluster over from NVIDIA's operator.
namespace greenlight::fleet {

// `pods` are those of both operators and of NVIDIA's operands, in every namespace.
std::optional<Finding> JudgeRivals(const JsonArray& pods, const JsonArray& policies, const JsonArray& gpu_clusters,
                                   std::string name_space);

// With no `name_space`, that of our operator's pod. Nothing if there is neither.
Result<std::optional<Finding>> FindRival(kube::Client& client, const std::string& name_space);

}  // namespace greenlight::fleet
