#include "inject/ld_cache.h"

#include <cstring>

namespace greenlight::inject {
namespace {

constexpr std::string_view kMagic = "glibc-ld.so.cache1.1";
constexpr std::string_view kOldMagic = "ld.so-1.7.0";
constexpr std::uint32_t kExtensionMagic = 0xEAA42174;
constexpr std::uint32_t kHwcapsSection = 1;
constexpr size_t kLongestString = 4096;
constexpr size_t kMostStringBytes = size_t{16} << 20U;  // Entries may share a string, so the file's size is no bound.

// "A glibc library for this processor", as ldconfig flags it.
#if defined(__x86_64__)
constexpr std::int32_t kNativeFlags = 0x0303;
#elif defined(__aarch64__)
constexpr std::int32_t kNativeFlags = 0x0A03;
#elif defined(__powerpc64__)
constexpr std::int32_t kNativeFlags = 0x0503;
#else
#error "NVIDIA has no driver for this processor"
#endif

// The file's layout. Offsets of strings count from the start of the Header.
struct Header {
  char magic[20];
  std::uint32_t count;
  std::uint32_t strings_size;
  std::uint32_t byte_order;
  std::uint32_t extension;
  std::uint32_t unused[3];
};
struct Row {
  std::int32_t flags;
  std::uint32_t name;
  std::uint32_t path;
  std::uint32_t os_version;
  std::uint64_t hwcap;
};
struct Extension {
  std::uint32_t magic;
  std::uint32_t count;
};
struct Section {
  std::uint32_t tag;
  std::uint32_t flags;
  std::uint32_t offset;
  std::uint32_t size;
};

struct Entry {
  Row row;
  std::string_view name;
  std::string_view path;
};

struct Cache {
  std::vector<Entry> entries;
  std::vector<std::string_view> hwcaps;  // The glibc-hwcaps folders that rows refer to by index.
};

// Zeros beyond the end.
template <class T>
T Load(std::string_view bytes, size_t at) {
  T value{};
  if (at <= bytes.size() && bytes.size() - at >= sizeof value) std::memcpy(&value, bytes.data() + at, sizeof value);
  return value;
}

template <class T>
void Store(std::string& bytes, const T& value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

std::string_view StringAt(std::string_view bytes, size_t at) {
  const std::string_view rest = at < bytes.size() ? bytes.substr(at, kLongestString) : "";
  return rest.contains('\0') ? rest.substr(0, rest.find('\0')) : "";
}

std::vector<std::string_view> ReadHwcaps(std::string_view bytes, size_t at) {
  std::vector<std::string_view> names;
  const auto extension = Load<Extension>(bytes, at);
  for (size_t i = 0; extension.magic == kExtensionMagic && i < std::min(extension.count, 8U); ++i) {
    const auto section = Load<Section>(bytes, at + sizeof extension + i * sizeof(Section));
    for (size_t offset = 0; section.tag == kHwcapsSection && offset < std::min(section.size, 256U); offset += 4) {
      names.push_back(StringAt(bytes, Load<std::uint32_t>(bytes, section.offset + offset)));
    }
  }
  return names;
}

Cache Parse(std::string_view bytes) {
  if (bytes.starts_with(kOldMagic)) {  // Before glibc 2.32 an older table comes first. Every loader reads ours alone.
    const size_t end = 16 + size_t{12} * Load<std::uint32_t>(bytes, 12);
    bytes.remove_prefix(std::min((end + 7) / 8 * 8, bytes.size()));
  }
  if (!bytes.starts_with(kMagic)) return {};
  const auto header = Load<Header>(bytes, 0);
  Cache cache{.hwcaps = ReadHwcaps(bytes, header.extension)};
  size_t total = 0;
  for (size_t i = 0; i < std::min<size_t>(header.count, bytes.size() / sizeof(Row)) && total < kMostStringBytes; ++i) {
    const auto row = Load<Row>(bytes, sizeof header + i * sizeof(Row));
    const Entry entry{row, StringAt(bytes, row.name), StringAt(bytes, row.path)};
    total += entry.name.size() + entry.path.size();
    if (!entry.name.empty() && entry.path.starts_with('/')) cache.entries.push_back(entry);
  }
  return cache;
}

bool IsDigit(char letter) { return letter >= '0' && letter <= '9'; }

std::uint64_t TakeNumber(std::string_view& text) {
  std::uint64_t number = 0;
  for (; !text.empty() && IsDigit(text[0]); text.remove_prefix(1)) number = number * 10 + (text[0] - '0');
  return number;
}

// The order that the loader's binary search expects: descending, numbers by value, and a digit above any other letter.
bool ComesBefore(const Entry& first, const Entry& second) {
  std::string_view one = first.name;
  std::string_view other = second.name;
  while (!one.empty() && !other.empty()) {
    if (IsDigit(one[0]) != IsDigit(other[0])) return IsDigit(one[0]);
    if (IsDigit(one[0])) {
      const std::uint64_t a = TakeNumber(one);
      const std::uint64_t b = TakeNumber(other);
      if (a != b) return a > b;
    } else if (one[0] != other[0]) {
      return one[0] > other[0];
    } else {
      one.remove_prefix(1);
      other.remove_prefix(1);
    }
  }
  return !one.empty();
}

std::string Write(const Cache& cache) {
  const size_t start = sizeof(Header) + cache.entries.size() * sizeof(Row);
  std::string strings;
  const auto add = [&](std::string_view text) {
    const auto offset = static_cast<std::uint32_t>(start + strings.size());
    strings.append(text).push_back('\0');
    return offset;
  };
  std::string rows;
  for (const Entry& entry : cache.entries) {
    Store(rows, Row{entry.row.flags, add(entry.name), add(entry.path), entry.row.os_version, entry.row.hwcap});
  }
  std::string hwcaps;
  for (const std::string_view name : cache.hwcaps) Store(hwcaps, add(name));
  strings.resize((strings.size() + 3) / 4 * 4);
  const auto end = static_cast<std::uint32_t>(start + strings.size());

  Header header{.count = static_cast<std::uint32_t>(cache.entries.size()),
                .strings_size = static_cast<std::uint32_t>(strings.size()),
                .extension = hwcaps.empty() ? 0 : end};
  kMagic.copy(header.magic, sizeof header.magic);
  std::string bytes;
  Store(bytes, header);
  bytes.append(rows).append(strings);
  if (hwcaps.empty()) return bytes;
  Store(bytes, Extension{kExtensionMagic, 1});
  Store(bytes, Section{kHwcapsSection, 0, static_cast<std::uint32_t>(end + sizeof(Extension) + sizeof(Section)),
                       static_cast<std::uint32_t>(hwcaps.size())});
  return bytes + hwcaps;
}

}  // namespace

std::string AddToLdCache(std::string_view cache, const Strings& libraries) {
  Cache merged = Parse(cache);
  std::erase_if(merged.entries, [&](const Entry& entry) { return Contains(libraries, entry.path); });
  std::vector<Entry> ours;
  ours.reserve(libraries.size());
  for (const std::string& path : libraries) ours.push_back({{.flags = kNativeFlags}, BaseName(path), path});
  merged.entries.insert(merged.entries.begin(), ours.begin(), ours.end());
  std::ranges::stable_sort(merged.entries, ComesBefore);
  return Write(merged);
}

}  // namespace greenlight::inject
