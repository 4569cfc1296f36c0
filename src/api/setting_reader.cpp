#include "api/setting_reader.h"

#include <cctype>

namespace greenlight::api {
namespace {

std::string AsText(const Json& value) { return value.is_null() ? "" : Text(value, Serialize(value)); }

std::string EnvPath(std::string_view list, const Json& variable) {
  return Format("{}[{}]", list, Text(At(variable, "name")));
}

}  // namespace

const Json& SettingReader::Find(std::string_view path) const {
  const Json* value = &settings_;
  for (const std::string& key : Split(path, ".")) value = &Member(*value, key);
  return *value;
}

const Json& SettingReader::Take(std::string_view path) {
  read_.emplace(path);
  return Find(path);
}

void SettingReader::Read(std::string_view path, bool& value) {
  const Json& setting = Take(path);
  if (!setting.is_null() && !setting.is_bool()) Reject(path, Format("{} is not true or false", Serialize(setting)));
  value = Flag(setting, value);
}

void SettingReader::Read(std::string_view path, std::string& value) {
  const Json& setting = Take(path);
  if (setting.is_structured()) {
    Reject(path, "it must be text");
  } else if (const std::string text(Trim(AsText(setting))); !text.empty()) {
    value = text;
  }
}

void SettingReader::Read(std::string_view path, StringMap& value) {
  const Json& setting = Take(path);
  if (!setting.is_null() && !setting.is_object()) Reject(path, "it must be a map");
  for (const auto& [key, item] : Members(setting)) value[key] = AsText(item);
}

void SettingReader::ReadChoice(std::string_view path, std::string& value, const Strings& choices) {
  Read(path, value);
  if (!Contains(choices, value)) Reject(path, Format("'{}' is not one of {}", value, Join(choices, ", ")));
}

void SettingReader::ReadPath(std::string_view path, std::string& value) {
  std::string text;
  Read(path, text);
  CheckPath(path, text, value);
}

void SettingReader::CheckPath(std::string_view path, const std::string& text, std::string& value) {
  if (text.empty()) return;
  const auto plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || std::string_view("/._-+@").contains(static_cast<char>(letter));
  };
  const Strings parts = Split(text, "/");
  if (text.starts_with('/') && std::ranges::all_of(text, plain) && !Contains(parts, "..")) {
    value = "/" + Join(parts, "/");
  } else {
    Reject(path, Format("'{}' is not an absolute path of letters, digits and /._-+@", text));
  }
}

std::vector<std::pair<std::string, std::string>> SettingReader::FindEnv(std::string_view path,
                                                                        const Strings& names) const {
  std::vector<std::pair<std::string, std::string>> found;
  for (const Json& variable : Items(Find(path))) {
    if (Contains(names, Text(At(variable, "name")))) {
      found.emplace_back(EnvPath(path, variable), Trim(AsText(At(variable, "value"))));
    }
  }
  return found;
}

void SettingReader::ReadEnv(std::string_view path, const Strings& names, bool& value) {
  for (const auto& [where, text] : FindEnv(path, names)) {
    read_.insert(where);
    if (!text.empty() && !ParseBool(text)) Reject(where, Format("'{}' is not true or false", text));
    value = ParseBool(text).value_or(value);
  }
}

void SettingReader::ReadEnvPath(std::string_view path, const Strings& names, std::string& value) {
  for (const auto& [where, text] : FindEnv(path, names)) {
    read_.insert(where);
    CheckPath(where, text.starts_with("unix://") ? text.substr(7) : text, value);
  }
}

void SettingReader::AcceptEnv(std::string_view path, const std::string& name, std::string_view our_behaviour) {
  for (const auto& [where, text] : FindEnv(path, {name})) {
    if (text == our_behaviour) read_.insert(where);
  }
}

void SettingReader::Reject(std::string_view path, std::string_view problem) {
  problems_.push_back(Format("{}: {}", path, problem));
}

Strings SettingReader::Unread() const {
  Strings paths;
  CollectUnread(settings_, "", paths);
  return paths;
}

void SettingReader::CollectUnread(const Json& value, const std::string& path, Strings& out) const {
  if (read_.contains(path)) return;
  if (value.is_object()) {
    for (const auto& [key, member] : Members(value)) {
      CollectUnread(member, Format("{}{}{}", path, path.empty() ? "" : ".", std::string_view(key)), out);
    }
  } else if (value.is_array() && path.ends_with(".env")) {
    for (const Json& variable : Items(value)) {
      if (!read_.contains(EnvPath(path, variable))) out.push_back(EnvPath(path, variable));
    }
  } else if (value.is_array() ? !Items(value).empty() : !value.is_null() && value != false && value != "") {
    out.push_back(path);
  }
}

}  // namespace greenlight::api
