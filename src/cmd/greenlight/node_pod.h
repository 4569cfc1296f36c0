#pragma once

#include "kube/client.h"

namespace greenlight {

// Runs a command of our image on a node, in a short-lived twin of its agent's pod that has no credentials. Returns the
// exit status. The pod is deleted however it ends.
Result<int> RunOnNode(kube::Client& client, const std::string& node, const Strings& command,
                      const std::function<void(std::string_view)>& on_output, const std::stop_token& stop);

}  // namespace greenlight
