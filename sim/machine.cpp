#include "sim/machine.h"

namespace greenlight::sim {

const std::vector<Profile>& Profiles() {
  constexpr unsigned kBridge = 0x068000;
  static const std::vector<Profile> kProfiles = {
      {.name = "none"},
      {.name = "v100",
       .model = "Tesla V100-PCIE-32GB",
       .gpu_count = 1,
       .device_id = 0x1DB6,
       .memory_mib = 32768,
       .compute_major = 7},
      {.name = "t4",
       .model = "Tesla T4",
       .gpu_count = 1,
       .device_id = 0x1EB8,
       .memory_mib = 15360,
       .compute_major = 7,
       .compute_minor = 5},
      {.name = "a100",
       .model = "NVIDIA A100-PCIE-40GB",
       .gpu_count = 2,
       .device_id = 0x20F1,
       .memory_mib = 40960,
       .compute_major = 8,
       .has_mig = true},
      {.name = "hgx-h100",
       .model = "NVIDIA H100 80GB HBM3",
       .gpu_count = 8,
       .device_id = 0x2330,
       .memory_mib = 81559,
       .compute_major = 9,
       .has_mig = true,
       .has_fabric = true,
       .others = {{"0000:07:00.0", 0x22A3, kBridge},
                  {"0000:08:00.0", 0x22A3, kBridge},
                  {"0000:09:00.0", 0x22A3, kBridge},
                  {"0000:0a:00.0", 0x22A3, kBridge}}},
      {.name = "gb200",
       .model = "NVIDIA GB200",
       .gpu_count = 4,
       .device_id = 0x2941,
       .memory_mib = 189471,
       .compute_major = 10,
       .has_mig = true,
       .has_fabric = true,
       .multi_node = true,
       .needs_open = true},
      {.name = "geforce",
       .model = "NVIDIA GeForce GTX 1650",
       .gpu_count = 1,
       .device_id = 0x1F82,
       .pci_class = 0x030000,
       .memory_mib = 4096,
       .compute_major = 7,
       .compute_minor = 5,
       // Audio, USB and the USB-C controller.
       .others = {{"0000:1b:00.1", 0x10FA, 0x040300},
                  {"0000:1b:00.2", 0x1AEC, 0x0C0330},
                  {"0000:1b:00.3", 0x1AED, 0x0C8000}}},
  };
  return kProfiles;
}

const Profile& Machine::profile() const {
  const auto found = std::ranges::find(Profiles(), profile_name, &Profile::name);
  return found == Profiles().end() ? Profiles().front() : *found;
}

std::vector<Gpu> Machine::Gpus() const {
  std::vector<Gpu> gpus;
  const unsigned count = profile().gpu_count;
  for (unsigned index = 0; index < count; ++index) {
    const unsigned bus = 0x1B + 0x10 * index;
    std::string uuid = Fingerprint(Format("{} {}", index, serial)) + Fingerprint(Format("{} {}", serial, index));
    for (const size_t at : {8, 13, 18, 23}) uuid.insert(at, "-");
    gpus.push_back({index, count - 1 - index, bus, Format("0000:{:02x}:00.0", bus), "GPU-" + uuid});
  }
  return gpus;
}

std::string Write(const Machine& machine) {
  const std::string text = Format("profile={}\nserial={}\nlayout={}\nfiles={}\nmodule={}\nuvm={}\nfaults={}",
                                  machine.profile_name, machine.serial, machine.layout, machine.files_version,
                                  machine.module_version, machine.uvm_loaded, Join(machine.faults, ","));
  return Format("{:<1023}\n", text);  // Of fixed size, so that one write replaces it under its readers.
}

Machine Parse(std::string_view text) {
  StringMap values;
  for (const std::string& line : Split(text, "\n"))
    values[line.substr(0, line.find('='))] = line.substr(line.find('=') + 1);
  return {values["profile"],
          values["serial"],
          values["layout"],
          values["files"],
          values["module"],
          values["uvm"] == "true",
          Split(values["faults"], ",")};
}

}  // namespace greenlight::sim
