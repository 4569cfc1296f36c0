#include "host/records.h"

namespace greenlight::host {
namespace {

constexpr int kFormatVersion = 1;

}  // namespace

Result<> WriteRecord(const Host& host, std::string_view name, const Json& data) {
  // Private, since a copy of the runtime's configuration may hold registry passwords.
  return host.WriteFile(JoinPath(kRecordsFolder, name),
                        Pretty(JsonObject{{"formatVersion", kFormatVersion}, {"data", data}}), 0600);
}

Result<Json> ReadRecord(const Host& host, std::string_view name) {
  const std::string path = JoinPath(kRecordsFolder, name);
  const Result<Json> record = ParseJson(TRY(host.ReadFile(path)));
  if (!record) return Fail(record.error().While(path));
  if (const std::int64_t version = Number(At(*record, "formatVersion")); version != kFormatVersion) {
    return Fail(ErrorKind::kUnsupported, "{} has format {}, and this release reads {}", path, version, kFormatVersion);
  }
  return At(*record, "data");
}

}  // namespace greenlight::host
