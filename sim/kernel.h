#pragma once

#include <functional>

#include "sim/machine.h"

// What the simulated libraries ask of "the kernel".
namespace greenlight::sim {

inline constexpr char kStateFile[] = "gsp_sim.bin";
inline constexpr char kMachineFile[] = "/var/lib/greenlight-sim/machine";

// The state travels as the driver's firmware file, which is the one piece of a driver that reaches every container and
// is no program.
const std::string& StatePath();
// Read anew at each call, so faults take effect at once.
const Machine& CurrentMachine();
// False where the state is read-only, as in a pod.
bool ChangeMachine(const std::function<void(Machine&)>& change);

// Whether /dev/<name> is the right device, and this process's device cgroup allows it.
bool CanOpen(const std::string& name, unsigned major_number, unsigned minor_number);
// Likewise for the two capability nodes of a MIG device.
bool CanOpen(const Gpu& gpu, const Instance& instance, const ComputeInstance& part);

// The GPUs that this process can reach, as in a container.
std::vector<Gpu> ReachableGpus(const Machine& machine);

// Whether another process has the GPU's device node open.
bool IsHeldByAnother(const Machine& machine, const Gpu& gpu);

}  // namespace greenlight::sim
