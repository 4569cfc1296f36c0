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

}  // namespace

std::optional<std::string> ReadSoname(const Host& host, std::string_view path) {
  const Fd file(open(host.Locate(path).c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  const auto header = ReadTable<Elf64_Ehdr>(file, 0, 1);
  if (header.empty() || std::memcmp(header[0].e_ident, ELFMAG, SELFMAG) != 0 ||
      header[0].e_ident[EI_CLASS] != ELFCLASS64) {
    return std::nullopt;
  }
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
    const auto text = ReadTable<char>(file, address - segment.p_vaddr + segment.p_offset, 256);
    const std::string name(text.begin(), std::ranges::find(text, '\0'));
    return name.contains('/') ? "" : name;  // It becomes a file's name.
  }
  return "";
}

}  // namespace greenlight::host
