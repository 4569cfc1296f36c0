#include "gpu/inventory.h"

#include "base/format.h"

namespace greenlight::gpu {

std::string Describe(const Device& device) {
  if (device.uuid.empty()) return device.pci_address;
  return Format("{} ({}{}{})", device.pci_address, device.uuid, device.serial.empty() ? "" : ", serial ",
                device.serial);
}

std::vector<std::string> AllUuids(const Device& device) {
  std::vector<std::string> uuids = {device.uuid};
  for (const MigDevice& part : device.mig_devices) uuids.push_back(part.uuid);
  return uuids;
}

}  // namespace greenlight::gpu
