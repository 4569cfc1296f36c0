#pragma once

#include "driver/install.h"
#include "driver/module.h"
#include "gpu/pci.h"
#include "host/identity.h"
#include "runtime/plan.h"

namespace greenlight::node {

struct CudaVerdict {
  enum class Outcome : std::uint8_t { kPassed, kInUse, kFailed };
  Outcome outcome = Outcome::kPassed;
  std::string error;
};
using CudaVerdicts = std::map<std::string, CudaVerdict>;  // By UUID.

// All that is known of a node, and what came of the changes that were made to it.
struct Facts {
  host::Identity identity;
  Result<std::vector<gpu::PciFunction>> pci;
  driver::Module module;
  std::optional<driver::Install> install;
  gpu::Inventory inventory;
  runtime::Observation runtime;
  runtime::Plan plan;
  bool survived_restart = false;
  CudaVerdicts cuda;

  Result<> module_load;
  Result<> device_nodes;
  Result<> injection_files;
  Result<> plugin;
  std::vector<Error> failed_extras;  // Worth a warning, but GPUs work without.

  [[nodiscard]] std::vector<gpu::PciFunction> Functions() const {
    return pci.value_or(std::vector<gpu::PciFunction>());
  }
};

// What reading files tells: identity, PCI, the module and the driver's files.
Facts ObserveHost(const host::Host& host, const api::GpuNodeSpec& spec);

// Runs the CUDA check, in parallel, on the GPUs named. One that a pod holds is left alone.
CudaVerdicts CheckGpus(const host::Host& host, const api::GpuNodeSpec& spec, const gpu::Helper& helper,
                       const Strings& uuids);

}  // namespace greenlight::node
