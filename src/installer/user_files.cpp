#include "installer/user_files.h"

#include "compat/systems.h"
#include "host/identity.h"

namespace greenlight::installer {
namespace {

using compat::Family;

Family FamilyOfImage(const host::Host& image) {
  return compat::FamilyOf(compat::System::Of(host::ReadIdentity(image).os_release));
}

std::string Destination(std::string_view kind, const std::string& key, Family family) {
  const auto by_family = [&](const char* debian, const char* red_hat, const char* suse) {
    if (family == Family::kSuse) return JoinPath(suse, key);
    return JoinPath(family == Family::kRedHat ? red_hat : debian, key);
  };
  if (kind == "repos") return by_family("/etc/apt/sources.list.d", "/etc/yum.repos.d", "/etc/zypp/repos.d");
  if (kind == "certificates") {
    return by_family("/usr/local/share/ca-certificates", "/etc/pki/ca-trust/extracted/pem", "/etc/pki/trust/anchors");
  }
  if (kind == "topology") return JoinPath("/etc/nvidia", key);
  return JoinPath(kind == "licensing" && key.ends_with(".tok") ? "/drivers/ClientConfigToken" : "/drivers", key);
}

Result<> CopyTree(const host::Host& host, const std::string& from, const host::Host& image, const std::string& to) {
  if (host.IsFile(from)) return image.WriteFile(to, TRY(host.ReadFile(from)), host.Stat(from)->st_mode & 0777U);
  for (const std::string& name : host.List(from).value_or(Strings())) {
    TRY(CopyTree(host, JoinPath(from, name), image, JoinPath(to, name)));
  }
  return {};
}

}  // namespace

UserFiles ReadUserFiles(const host::Host& image) {
  UserFiles files;
  const Family family = FamilyOfImage(image);
  for (const std::string& folder : image.Glob(JoinPath(kSettingsFolder, "*/*"))) {
    const std::string_view kind = BaseName(DirName(folder));
    Strings keys = image.List(folder).value_or(Strings());
    std::erase_if(keys, [](const std::string& key) { return key.starts_with(".."); });  // The kubelet's own.
    for (const std::string& key : keys) {
      const std::string content = image.ReadFile(JoinPath(folder, key)).value_or("");
      files.contents[Destination(kind, key, family)] =
          kind == "modules" && key.ends_with(".conf") ? CleanModuleParameters(content) : content;
    }
    if (!keys.empty()) continue;
    files.missing.push_back({
        .reason = reason::kDriverSettingsMissing,
        .cause =
            Format("'{}', which the driver's settings name for its {}, is missing or empty", BaseName(folder), kind),
        .fix = "create that ConfigMap or Secret in the operator's namespace, or take it out of the settings",
    });
  }
  return files;
}

Result<> PlaceUserFiles(const host::Host& image, const UserFiles& files) {
  for (const auto& [path, content] : files.contents) {
    // The whole image becomes visible on the host, and a repository's address or a licence may be a secret.
    TRY(image.WriteFile(path, content, path.contains("/pki/") || path.contains("/ca-certificates/") ? 0644 : 0600));
  }
  return {};
}

Result<> BorrowFromHost(const host::Host& host, const host::Host& image) {
  if (host.Exists("/dev/log") && !image.Exists("/dev/log")) TRY(image.MakeLink("/dev/log", host.Locate("/dev/log")));
  if (image.Exists(JoinPath(kSettingsFolder, "repos"))) return {};
  StringMap subscriptions;
  if (FamilyOfImage(image) == Family::kRedHat && !host.Glob("/etc/pki/entitlement/*").empty()) {
    subscriptions = {{"/etc/pki/entitlement", "/run/secrets/etc-pki-entitlement"},
                     {"/etc/yum.repos.d/redhat.repo", "/run/secrets/redhat.repo"},
                     {"/etc/rhsm", "/run/secrets/rhsm"}};
  } else if (FamilyOfImage(image) == Family::kSuse) {
    subscriptions = {{"/etc/zypp/credentials.d", "/etc/zypp/credentials.d"}, {"/etc/SUSEConnect", "/etc/SUSEConnect"}};
  }
  for (const auto& [from, to] : subscriptions) {
    if (!image.Exists(to)) TRY(CopyTree(host, from, image, to));  // CRI-O mounts them by itself.
  }
  return {};
}

std::string CleanModuleParameters(std::string_view text) {
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  std::string clean;
  for (const std::string& line : Split(text, "\r\n")) {
    Strings words = Split(line.substr(0, line.find('#')), " \t");
    if (words.size() >= 2 && words[0] == "options") words.erase(words.begin(), words.begin() + 2);
    if (!words.empty()) clean += Join(words, " ") + "\n";
  }
  return clean;
}

}  // namespace greenlight::installer
