#pragma once

#include "kubelet/device_plugin.h"
#include "node/facts.h"

// Which of a node's GPUs pods can have.
namespace greenlight::node {

std::vector<gpu::Device> AnsweringGpus(const Facts& facts);
// Those, and as they last were the ones that have gone silent, so that capacity shows what the node should have.
std::vector<gpu::Device> KnownGpus(const Facts& facts);

// Null if it has none.
const Finding* FaultOf(const Facts& facts, const std::string& address);
// The reason code, or "" for a GPU whose devices are offered as far as its health goes.
std::string WhyOut(const Facts& facts, const api::GpuNodeSpec& spec, const std::string& address);
// Likewise for one unit, and for any cause.
std::string WhyWithheld(const Facts& facts, const api::GpuNodeSpec& spec, const gpu::Unit& unit);

using DeviceLists = std::map<std::string, std::vector<kubelet::PluginDevice>>;  // By resource.
DeviceLists ListDevices(const Facts& facts, const api::GpuNodeSpec& spec);
// Only the resources that have any.
std::map<std::string, int> CountHealthy(const DeviceLists& lists);

// The GPUs that the helper should hold open. One that is out, and idle, is left free to be reset.
Strings GpusToWatch(const Facts& facts, const api::GpuNodeSpec& spec);

}  // namespace greenlight::node
