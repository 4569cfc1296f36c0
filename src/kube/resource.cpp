#include "kube/resource.h"

#include "kube/http.h"

namespace greenlight::kube {

std::string Resource::Path() const {
  return Format("/{}/{}/{}{}", api_version.contains('/') ? "apis" : "api", api_version,
                name_space.empty() ? "" : Format("namespaces/{}/", UrlEncode(name_space)), plural);
}

std::string Resource::Path(std::string_view name) const { return Format("{}/{}", Path(), UrlEncode(name)); }

Json Resource::NewObject(std::string_view name) const {
  Json object = JsonObject{{"apiVersion", api_version}, {"kind", kind}};
  Make(object, "metadata", "name") = name;
  if (!name_space.empty()) Make(object, "metadata", "namespace") = name_space;
  return object;
}

Json Reference::AsOwners() const {
  Json owners;
  Append(owners, JsonObject{{"apiVersion", resource.api_version},
                            {"kind", resource.kind},
                            {"name", name},
                            {"uid", uid},
                            {"controller", true}});
  return owners;
}

std::string NameOf(const Json& object) { return Text(At(object, "metadata", "name")); }
std::string UidOf(const Json& object) { return Text(At(object, "metadata", "uid")); }
std::string VersionOf(const Json& object) { return Text(At(object, "metadata", "resourceVersion")); }

const Json& ConditionOf(const Json& object, std::string_view type) {
  static const Json kNone;
  for (const Json& condition : Items(At(object, "status", "conditions"))) {
    if (Text(At(condition, "type")) == type) return condition;
  }
  return kNone;
}

}  // namespace greenlight::kube
