#pragma once

#include "base/result.h"
#include "finding/finding.h"
#include "gpu/inventory.h"

// Why a MIG layout is not in place, in words.
namespace greenlight::node {

Finding LayoutInvalid(const Error& error);
Finding HeldByPods(const gpu::Device& device, const Strings& pods, bool evicts);
Finding HeldByProcesses(const gpu::Device& device, const Strings& users, const std::string& error);
Finding AwaitingClients();
Finding AwaitingReboot();
Finding NeedsReboot(const gpu::Device& device, const std::string& error, bool has_rebooted);
Finding ChangeFailed(const gpu::Device& device, const std::string& error);

}  // namespace greenlight::node
