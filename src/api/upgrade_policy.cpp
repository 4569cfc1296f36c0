#include "api/upgrade_policy.h"

namespace greenlight::api {
namespace {

void ReadAmount(SettingReader& reader, const std::string& path, int& value) {
  std::string text = std::to_string(value);
  reader.Read(path, text);
  const std::int64_t number = ParseInt(text).value_or(-1);
  if (number < 0 || number > 1'000'000'000)
    return reader.Reject(path, Format("'{}' is not a number of 0 or more", text));
  value = static_cast<int>(number);
}

void ReadRules(SettingReader& reader, const std::string& prefix, EvictionRules& rules) {
  reader.Read(prefix + "force", rules.force);
  reader.Read(prefix + "deleteEmptyDir", rules.delete_empty_dir);
  ReadAmount(reader, prefix + "timeoutSeconds", rules.seconds);
}

}  // namespace

void ReadUpgradePolicy(SettingReader& reader, const std::string& prefix, UpgradePolicy& policy) {
  reader.Read(prefix + "autoUpgrade", policy.automatic);
  ReadAmount(reader, prefix + "maxParallelUpgrades", policy.most_parallel);
  reader.Read(prefix + "maxUnavailable", policy.most_unavailable);
  if (!ResolveUnavailable(policy.most_unavailable, 1))
    reader.Reject(prefix + "maxUnavailable", Format("'{}' is not a number or a percentage", policy.most_unavailable));
  reader.Read(prefix + "waitForCompletion.podSelector", policy.job_selector);
  ReadAmount(reader, prefix + "waitForCompletion.timeoutSeconds", policy.job_seconds);
  ReadRules(reader, prefix + "podDeletion.", policy.deletion);
  ReadRules(reader, prefix + "gpuPodDeletion.", policy.deletion);  // Its name among the chart's values.
  reader.Read(prefix + "drain.enable", policy.drains);
  reader.Read(prefix + "drain.podSelector", policy.drain_selector);
  ReadRules(reader, prefix + "drain.", policy.drain);
}

std::optional<int> ResolveUnavailable(std::string_view limit, size_t total) {
  const bool share = limit.ends_with('%');
  const std::int64_t number = ParseInt(limit.substr(0, limit.size() - (share ? 1 : 0))).value_or(-1);
  if (number < 0 || number > (share ? 100 : 1'000'000)) return std::nullopt;
  return static_cast<int>(share ? (number * static_cast<std::int64_t>(total) + 99) / 100 : number);
}

}  // namespace greenlight::api
