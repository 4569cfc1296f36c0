#include "host/elf.h"

#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstring>

#include "base/file.h"

namespace greenlight::host {
namespace {

constexpr size_t kMostEntries = 4096;

template <class T>
std::vector<T> ReadTable(const Fd& file, std::uint64_t offset, size_t count) {
  std::vector<T> table(std::min(count, kMostEntries));
  const ssize_t bytes = pread(file.get(), table.data(), table.size() * sizeof(T), static_cast<off_t>(offset));
  table.resize(bytes < 0 ? 0 : bytes / sizeof(T));
  return table;
}

std::string ReadText(const Fd& file, std::uint64_t offset, size_t longest) {
  const auto text = ReadTable<char>(file, offset, longest);
  return {text.begin(), std::ranges::find(text, '\0')};
}

// One entry, or none.
std::vector<Elf64_Ehdr> ReadHeader(const Fd& file) {
  auto header = ReadTable<Elf64_Ehdr>(file, 0, 1);
  std::erase_if(header, [](const Elf64_Ehdr& each) {
    return std::memcmp(each.e_ident, ELFMAG, SELFMAG) != 0 || each.e_ident[EI_CLASS] != ELFCLASS64;
  });
  return header;
}

}  // namespace

std::string ReadNote(const Fd& file, std::string_view section) {
  const auto header = ReadHeader(file);
  if (header.empty()) return "";
  const auto sections = ReadTable<Elf64_Shdr>(file, header[0].e_shoff, header[0].e_shnum);
  if (header[0].e_shstrndx >= sections.size()) return "";
  const std::uint64_t names = sections[header[0].e_shstrndx].sh_offset;
  for (const Elf64_Shdr& each : sections) {
    if (each.sh_type != SHT_NOTE || ReadText(file, names + each.sh_name, section.size() + 1) != section) continue;
    const auto note = ReadTable<Elf64_Nhdr>(file, each.sh_offset, 1);
    if (note.empty()) return "";
    const std::uint64_t step = std::clamp<std::uint64_t>(each.sh_addralign, 1, 8);
    const std::uint64_t owner = (note[0].n_namesz + step - 1) / step * step;
    return ReadText(file, each.sh_offset + sizeof(Elf64_Nhdr) + owner, note[0].n_descsz);
  }
  return "";
}

std::optional<std::string> ReadSoname(const Host& host, std::string_view path) {
  return ReadSoname(Fd(open(host.Locate(path).c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)));
}

std::optional<std::string> ReadSoname(const Fd& file) {
  const auto header = ReadHeader(file);
  if (header.empty()) return std::nullopt;
  const auto segments = ReadTable<Elf64_Phdr>(file, header[0].e_phoff, header[0].e_phnum);
  const auto dynamic = std::ranges::find(segments, Elf64_Word{PT_DYNAMIC}, &Elf64_Phdr::p_type);
  if (dynamic == segments.end()) return "";

  const auto entries = ReadTable<Elf64_Dyn>(file, dynamic->p_offset, dynamic->p_filesz / sizeof(Elf64_Dyn));
  const auto strings = std::ranges::find(entries, DT_STRTAB, &Elf64_Dyn::d_tag);
  const auto soname = std::ranges::find(entries, DT_SONAME, &Elf64_Dyn::d_tag);
  if (strings == entries.end() || soname == entries.end()) return "";

  const std::uint64_t address = strings->d_un.d_ptr + soname->d_un.d_val;
  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_type != PT_LOAD || address - segment.p_vaddr >= segment.p_filesz) continue;
    const std::string name = ReadText(file, address - segment.p_vaddr + segment.p_offset, 256);
    return name.contains('/') ? "" : name;  // It becomes a file's name.
  }
  return "";
}

}  // namespace greenlight::host
