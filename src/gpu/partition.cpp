#include "gpu/partition.h"

#include "base/format.h"

namespace greenlight::gpu {

int GigabytesOf(std::int64_t instance_mib, std::int64_t gpu_mib) {
  if (gpu_mib <= 0) return 0;
  const std::int64_t eighths = (instance_mib * 8 + gpu_mib - 1) / gpu_mib;
  return static_cast<int>((eighths * ((gpu_mib + 1023) / 1024) + 4) / 8);
}

std::string MigDeviceName(std::string_view instance_profile, int compute_slices) {
  if (instance_profile.starts_with(Format("{}g.", compute_slices))) return std::string(instance_profile);
  return Format("{}c.{}", compute_slices, instance_profile);
}

}  // namespace greenlight::gpu
