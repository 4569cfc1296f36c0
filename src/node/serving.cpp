#include "node/serving.h"

namespace greenlight::node {

std::vector<gpu::Device> AnsweringGpus(const Facts& facts) {
  std::vector<gpu::Device> devices = facts.inventory.devices;
  std::erase_if(devices, [](const gpu::Device& device) { return !device.error.empty(); });
  return devices;
}

std::vector<gpu::Device> KnownGpus(const Facts& facts) {
  std::vector<gpu::Device> devices = AnsweringGpus(facts);
  for (const health::Card& card : facts.health.cards) {
    if (!card.device.uuid.empty() && std::ranges::count(devices, card.address(), &gpu::Device::pci_address) == 0)
      devices.push_back(card.device);
  }
  std::ranges::stable_sort(devices, {}, &gpu::Device::pci_address);
  return devices;
}

const Finding* FaultOf(const Facts& facts, const std::string& address) {
  const auto card = std::ranges::find(facts.health.cards, address, &health::Card::address);
  return card == facts.health.cards.end() || !card->fault ? nullptr : &*card->fault;
}

std::string WhyOut(const Facts& facts, const api::GpuNodeSpec& spec, const std::string& address) {
  if (const Finding* fault = FaultOf(facts, address)) return fault->reason;
  const auto device = std::ranges::find(facts.inventory.devices, address, &gpu::Device::pci_address);
  if (device == facts.inventory.devices.end() || !device->error.empty()) return reason::kGpuNotInitialized;
  return health::IsOutOfService(*device, spec.health) ? reason::kGpuOutOfService : "";
}

std::string WhyWithheld(const Facts& facts, const api::GpuNodeSpec& spec, const gpu::Unit& unit) {
  if (std::string why = WhyOut(facts, spec, unit.address); !why.empty()) return why;
  if (Contains(facts.mig.changing, unit.address)) return reason::kMigChangePending;
  const auto checked = facts.cuda.find(unit.uuid);
  if (checked != facts.cuda.end() && checked->second.outcome == CudaVerdict::Outcome::kFailed)
    return reason::kCudaCheckFailed;
  return Contains(facts.mps.withheld, unit.uuid) ? reason::kSharingChangePending : "";
}

DeviceLists ListDevices(const Facts& facts, const api::GpuNodeSpec& spec) {
  const std::vector<gpu::PciFunction> pci = facts.Functions();
  DeviceLists lists;
  for (const gpu::Unit& unit : facts.offer.units) {
    const bool healthy = WhyWithheld(facts, spec, unit).empty();
    const Strings taken = plugin::TakenElsewhere(unit, facts.holdings);
    const auto function = std::ranges::find(pci, unit.address, &gpu::PciFunction::address);
    for (const std::string& id : plugin::DeviceIds(unit))
      lists[unit.resource].push_back(
          {id, healthy && !Contains(taken, id), function == pci.end() ? std::nullopt : function->numa_node});
  }
  return lists;
}

std::map<std::string, int> CountHealthy(const DeviceLists& lists) {
  std::map<std::string, int> counts;
  for (const auto& [resource, devices] : lists) {
    if (const auto count = std::ranges::count_if(devices, &kubelet::PluginDevice::healthy); count > 0)
      counts[resource] = static_cast<int>(count);
  }
  return counts;
}

Strings GpusToWatch(const Facts& facts, const api::GpuNodeSpec& spec) {
  Strings addresses;
  for (const gpu::Device& device : AnsweringGpus(facts)) {
    const std::string why = WhyOut(facts, spec, device.pci_address);
    const bool in_use = !kubelet::PodsOn(facts.holdings, gpu::AllUuids(device)).empty();
    if (!device.pci_address.empty() && (why.empty() || (in_use && why != reason::kGpuFallenOffBus)))
      addresses.push_back(device.pci_address);
  }
  return addresses;
}

}  // namespace greenlight::node
