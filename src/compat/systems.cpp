#include "compat/systems.h"

#include "base/format.h"
#include "compat/releases.h"

namespace greenlight::compat {
namespace {

// From this branch on, NVIDIA's repositories leave the branch out of package names.
constexpr int kPlainNamesFrom = 580;

std::string FabricManagerCommand(const System& system, std::string_view version) {
  const int branch = BranchOf(version);
  const bool plain = branch >= kPlainNamesFrom;
  const std::string rpm = Format("nvidia-fabric{}manager-{}", plain ? "" : "-", version);
  switch (branch == 0 ? Family::kOther : FamilyOf(system)) {
    case Family::kDebian:
      if (!plain) return Format("apt install 'nvidia-fabricmanager-{}={}*'", branch, version);
      return Format("apt install 'nvidia-fabricmanager={}*'{}", version,
                    system.id == "ubuntu" ? Format(" (in Ubuntu's own archive, nvidia-fabricmanager-{})", branch) : "");
    case Family::kRedHat:
      return Format("{} install {}", system.version == "7" || system.version == "2" ? "yum" : "dnf", rpm);
    case Family::kSuse:
      return "zypper install " + rpm;
    case Family::kOther:
      break;
  }
  return "";
}

}  // namespace

System System::Of(const StringMap& os_release) {
  return {std::string(Lookup(os_release, "ID")), std::string(Lookup(os_release, "VERSION_ID")),
          std::string(Lookup(os_release, "ID_LIKE"))};
}

Family FamilyOf(const System& system) {
  for (const std::string& name : Split(system.id + " " + system.like, " ")) {
    if (name == "debian" || name == "ubuntu") return Family::kDebian;
    if (Contains(Strings{"rhel", "rhcos", "centos", "fedora", "rocky", "ol", "amzn"}, name)) return Family::kRedHat;
    if (name.contains("suse") || name.starts_with("sle")) return Family::kSuse;
  }
  return Family::kOther;
}

std::string ImageSuffix(const System& system) {
  const bool by_major = Contains(Strings{"rhel", "rocky", "ol"}, system.id);
  return system.id + (by_major ? system.version.substr(0, system.version.find('.')) : system.version);
}

bool HasCurrentImages(const System& system) {
  return system.id == "rhcos" || Contains(Strings{"ubuntu22.04", "ubuntu24.04", "ubuntu26.04", "rhel8", "rhel9",
                                                  "rhel10", "rocky8", "rocky9", "rocky10"},
                                          ImageSuffix(system));
}

bool HasAnyImages(const System& system) {
  return Contains(Strings{"ubuntu", "rhel", "rocky", "rhcos", "centos"}, system.id);
}

std::string HostDriverSteps(const System& system) {
  const StringMap steps = {
      {"ubuntu", "ubuntu-drivers install --gpgpu"},
      {"debian", "apt install linux-headers-$(uname -r) nvidia-driver libcuda1 nvidia-smi, from non-free"},
      {"amzn", "use the NVIDIA variant of the machine image"},
      {"bottlerocket", "use its -nvidia variant"},
      {"cos", "have GKE install it, with the node pool's gpu-driver-version"},
      {"flatcar", "systemctl start nvidia"},
      {"rhcos", "layer it into the nodes' image; RHCOS takes no packages"},
      {"talos", "add its NVIDIA system extensions to the node's image"},
  };
  std::string how(Lookup(steps, system.id));
  if (how.empty() && FamilyOf(system) == Family::kRedHat) {
    how =
        "add NVIDIA's CUDA repository, then dnf install kernel-devel-$(uname -r) nvidia-driver-cuda "
        "kmod-nvidia-latest-dkms";
  }
  if (how.empty() && FamilyOf(system) == Family::kSuse) {
    how = "add NVIDIA's CUDA repository, then zypper install cuda-drivers";
  }
  return Format("install the driver on the host ({})", how.empty() ? "your distribution's packages, or NVIDIA's" : how);
}

std::string FabricManagerSteps(const System& system, std::string_view driver_version) {
  const std::string command = FabricManagerCommand(system, driver_version);
  return Format("install Fabric Manager{}{}, exactly the driver's version{}{}", driver_version.empty() ? "" : " ",
                driver_version, command.empty() ? "" : ": ", command);
}

}  // namespace greenlight::compat
