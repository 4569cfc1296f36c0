#pragma once

#include "base/json.h"
#include "host/host.h"

// What Greenlight remembers on a host: JSON files that carry their format's version.
namespace greenlight::host {

inline constexpr std::string_view kRecordsFolder = "/var/lib/greenlight";

// The node's last spec.
inline constexpr char kSpecRecord[] = "spec.json";

// `name` is relative to kRecordsFolder.
Result<> WriteRecord(const Host& host, std::string_view name, const Json& data);
// Fails with kUnsupported for a record of a later release.
Result<Json> ReadRecord(const Host& host, std::string_view name);

}  // namespace greenlight::host
