#include "cdi/registry.h"

#include "base/json_fields.h"
#include "base/yaml.h"

namespace greenlight::cdi {

std::vector<Spec> FindSpecs(const host::Host& host, Strings folders, std::string_view kind) {
  if (folders.empty()) folders = {"/etc/cdi", kDefaultFolder};
  std::vector<Spec> specs;
  for (const std::string& folder : folders) {
    for (const std::string& name : host.List(folder).value_or(Strings())) {
      if (!name.ends_with(".json") && !name.ends_with(".yaml")) continue;
      const std::string text = host.ReadAttribute(JoinPath(folder, name));
      const Result<Json> spec = name.ends_with(".json") ? ParseJson(text) : ParseYaml(text);
      if (spec && Text(At(*spec, "kind")) == kind) specs.push_back(FromJson<Spec>(*spec));
    }
  }
  return specs;
}

}  // namespace greenlight::cdi
