#pragma once

#include "sim/machine.h"

// What the simulated libraries ask of "the kernel".
namespace greenlight::sim {

inline constexpr char kStateFile[] = "gsp_sim.bin";

// Read anew at each call, so faults take effect at once. It travels as the driver's firmware file, which is the one
// piece of a driver that reaches every container and is no program.
Machine CurrentMachine();

// Whether /dev/<name> is the right device, and this process's device cgroup allows it.
bool CanOpen(const std::string& name, unsigned major_number, unsigned minor_number);

// The GPUs that this process can reach, as in a container.
std::vector<Gpu> ReachableGpus(const Machine& machine);

}  // namespace greenlight::sim
