#pragma once

#include "host/host.h"
#include "sim/machine.h"

// A simulated machine as files under a root.
namespace greenlight::sim {

Result<Machine> Restore(const host::Host& host);
// Stores the state, and makes /sys and /proc show it.
Result<> Save(const host::Host& host, const Machine& machine);

// Puts the driver's files where the machine's layout has them. `parts` is the folder with the simulated libraries.
Result<> InstallDriver(const host::Host& host, const Machine& machine, const std::string& parts);
Result<> RemoveDriver(const host::Host& host, const Machine& machine);

Result<> RemoveFirmware(const host::Host& host, const Machine& machine);

// What nvidia-modprobe does.
Result<> MakeDeviceNodes(const host::Host& host, const Machine& machine);

}  // namespace greenlight::sim
