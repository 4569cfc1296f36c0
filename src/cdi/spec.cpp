#include "cdi/spec.h"

#include "base/json_fields.h"

namespace greenlight::cdi {
namespace {

// Our devices consist of device nodes alone, and each goes by two names.
void AddNodes(const Device& device, Edits& edits) {
  for (const DeviceNode& node : device.edits.device_nodes) {
    if (!Contains(edits.device_nodes, node)) edits.device_nodes.push_back(node);
  }
}

}  // namespace

std::string FileName(std::string_view kind) { return Format("{}-{}.json", DirName(kind), BaseName(kind)); }

std::string Write(const Spec& spec) { return Pretty(ToJson(spec)); }

Result<Spec> Parse(std::string_view text) { return FromJson<Spec>(TRY(ParseJsonInBulk(text))); }

Result<Edits> Resolve(const Spec& spec, const Strings& names) {
  Strings known;
  for (const Device& device : spec.devices) known.push_back(device.name);
  for (const std::string& name : names) {
    if (name != "all" && !Contains(known, name)) {
      return Fail(ErrorKind::kNotFound, "this node has no GPU '{}'; it has {}", name, Join(known, ", "));
    }
  }
  Edits edits = spec.common;
  for (const Device& device : spec.devices) {
    if (Contains(names, "all") || Contains(names, device.name)) AddNodes(device, edits);
  }
  return edits;
}

Spec ManagementSpec(const Spec& gpus) {
  Device all{.name = "all"};
  for (const Device& device : gpus.devices) AddNodes(device, all.edits);
  return {.kind = kManagementKind, .devices = {all}, .common = gpus.common};
}

}  // namespace greenlight::cdi
