#include "runtime/rancher_config.h"

#include "runtime/containerd_config.h"

namespace greenlight::runtime {
namespace {

constexpr std::string_view kBase = R"({{ template "base" . }})";

// Go's actions run in TOML's comments too, but the words that we look for outside of actions do not count there.
std::string WithoutComments(std::string_view text) {
  Strings lines = Split(text, "\n");
  std::erase_if(lines, [](const std::string& line) { return line.starts_with('#') && !line.contains("{{"); });
  return Join(lines, "\n");
}

bool IncludesBase(std::string_view text) { return Join(Split(text, " \t"), "").contains(R"(template"base")"); }

// Whether it writes a table for each runtime that the distribution has found.
bool ListsFoundRuntimes(std::string_view text) { return IncludesBase(text) || text.contains(".ExtraRuntimes"); }

transaction::FileEdit AppendTables(const ConfigFile& file, const StringMap& tables) {
  const std::string before = file.content.value_or(Format("{}\n", kBase));
  std::string added = before.ends_with('\n') ? "" : "\n";
  for (const auto& [name, table] : tables) {
    // A table that the template writes too would keep containerd from starting.
    const bool may_repeat = ListsFoundRuntimes(before) && (name == "nvidia" || name == "nvidia-cdi");
    added += may_repeat
                 ? Format("{{{{ if not (index .ExtraRuntimes \"{}\").BinaryName }}}}{}{{{{ end }}}}\n", name, table)
                 : table;
  }
  for (size_t at = 0; before.contains("\r\n") && (at = added.find('\n', at)) != std::string::npos; at += 2)
    added.insert(at, "\r");
  return {file.path, file.content, before + added};
}

Result<Proposal> AddHandlers(const Observation& seen, Wanted wanted) {
  const std::vector<ConfigFile>& files = *seen.files;
  const ConfigFile& source = *seen.generated_from;
  const std::string text = source.content.value_or(std::string(kBase));
  const Handler first = wanted.handlers.front();
  const StringMap tables = TRY(MissingHandlerTables(files, wanted));
  const bool lacks_handler = tables.contains(first.name);
  const bool found_unaided =
      first.name == "nvidia" && first.binary.starts_with(JoinPath(api::kDefaultInstallDir, "toolkit/"));
  if (found_unaided && ListsFoundRuntimes(text)) return Proposal{.needs_restart = lacks_handler};

  if (seen.drop_in && MergesDropIns(files.front(), wanted)) {
    const transaction::FileEdit edit = TRY(EditContainerd(files, seen.drop_in, wanted));
    return Proposal{{edit}, edit, true};
  }
  if (!text.contains("{{")) {  // A copy of the generated file.
    const transaction::FileEdit edit = TRY(EditContainerd({source}, std::nullopt, wanted));
    return Proposal{{edit}, edit, true, lacks_handler};
  }
  if (!lacks_handler || text.contains(first.binary)) return Proposal{.needs_restart = lacks_handler};
  const ConfigFile generated{files.front().path, files.front().content.value_or("")};
  return Proposal{{AppendTables(source, tables)}, AppendTables(generated, tables)};
}

}  // namespace

bool IsIncompleteTemplate(const ConfigFile& file) {
  if (!file.content) return false;
  const std::string text = WithoutComments(*file.content);
  const bool is_a_copy =
      text.contains("snapshotter") && (text.contains("sandbox_image") || text.contains("pinned_images"));
  return !IncludesBase(text) && !text.contains(".NodeConfig") && !is_a_copy;
}

Result<Proposal> ProposeForRancher(const Observation& seen, const Wanted& wanted) {
  Wanted handlers = wanted;
  // A template that is plain TOML ignores the distribution's flag for the default.
  const bool by_flag = seen.generated_from->content.value_or("{{").contains("{{");
  if (by_flag) handlers.default_handler.clear();
  Proposal proposal = TRY(AddHandlers(seen, handlers));
  if (by_flag && !wanted.default_handler.empty() &&
      !(seen.live && seen.live->default_handler == wanted.default_handler)) {
    proposal.edits.push_back({seen.rancher_flags->path, seen.rancher_flags->content,
                              Format("default-runtime: \"{}\"\n", wanted.default_handler)});
  }
  return proposal;
}

}  // namespace greenlight::runtime
