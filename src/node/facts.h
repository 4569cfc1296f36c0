#pragma once

#include "driver/capabilities.h"
#include "driver/fabric_manager.h"
#include "driver/install.h"
#include "driver/module.h"
#include "driver/pod_report.h"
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
  api::DriverSource source = api::DriverSource::kHost;
  Strings host_traces;
  std::optional<driver::PodReport> pod;
  std::optional<Strings> users;  // Read only while the driver pod is to be replaced.
  driver::FabricManager fabric_manager;
  std::string dra_socket;  // Of a DRA driver that hands out this node's GPUs.
  gpu::Inventory inventory;
  runtime::Observation runtime;
  runtime::Plan plan;
  bool survived_restart = false;
  bool host_toolkit_failed = false;
  Duration runtime_silent_for{};
  driver::Capabilities capabilities;  // Read only where a GPU is in MIG mode.
  CudaVerdicts cuda;

  Result<> module_load;
  Result<> device_nodes;
  Result<> fabric_start;

  Result<> plugin;
  std::vector<Error> failed_extras;  // Worth a warning, but GPUs work without.

  [[nodiscard]] std::vector<gpu::PciFunction> Functions() const {
    return pci.value_or(std::vector<gpu::PciFunction>());
  }
};

// What looking tells: identity, PCI, the module, the driver's files and the container runtime.
Facts ObserveHost(const host::Host& host, const api::GpuNodeSpec& spec);

// The spec with the folders that this node really has, and without what a DRA driver does there.
api::GpuNodeSpec Localize(api::GpuNodeSpec spec, const Facts& facts);

// Sets `plan` and `survived_restart`. One who will act on the plan passes `live`.
void PlanRuntime(const host::Host& host, const api::GpuNodeSpec& spec, bool live, Facts& facts);

// Runs the CUDA check, in parallel, on the GPUs named. One that a pod holds is left alone.
CudaVerdicts CheckGpus(const host::Host& host, const api::GpuNodeSpec& spec, const gpu::Helper& helper,
                       const Strings& uuids);

}  // namespace greenlight::node
