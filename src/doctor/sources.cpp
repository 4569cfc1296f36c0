#include "doctor/sources.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <unistd.h>

#include <filesystem>
#include <memory>

#include "base/encoding.h"
#include "base/file.h"

namespace greenlight::doctor {
namespace {

constexpr size_t kPiece = size_t{128} << 10U;

// Fills the buffer as far as it can, and returns how far.
using ReadBytes = std::function<Result<size_t>(std::string& buffer)>;

// One layer of packing, or of none. Only these formats are named, so that no others are linked in.
class Unpacker {
 public:
  explicit Unpacker(ReadBytes below) : below_(std::move(below)) {
    for (const auto support : {archive_read_support_filter_gzip, archive_read_support_filter_xz,
                               archive_read_support_filter_zstd, archive_read_support_filter_bzip2,
                               archive_read_support_format_tar, archive_read_support_format_zip_streamable,
                               archive_read_support_format_raw, archive_read_support_format_empty}) {
      support(handle_.get());
    }
  }

  Result<> Open() {
    return archive_read_open(handle_.get(), this, nullptr, Supply, nullptr) == ARCHIVE_OK ? Result<>() : Failure();
  }

  // Null at the end.
  Result<archive_entry*> NextEntry() {
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(handle_.get(), &entry);
    if (status == ARCHIVE_EOF) return nullptr;
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN) return Failure();
    return entry;
  }

  Result<size_t> Read(std::string& buffer) {
    const la_ssize_t count = archive_read_data(handle_.get(), buffer.data(), buffer.size());
    if (count < 0) return Failure();
    return count;
  }

  [[nodiscard]] bool HasEntries() const { return archive_format(handle_.get()) != ARCHIVE_FORMAT_RAW; }
  [[nodiscard]] bool IsPacked() const { return HasEntries() || archive_filter_count(handle_.get()) > 1; }

 private:
  static la_ssize_t Supply(archive* /*handle*/, void* self, const void** bytes) {
    auto& unpacker = *static_cast<Unpacker*>(self);
    const Result<size_t> count = unpacker.below_(unpacker.buffer_);
    if (!count) unpacker.error_below_ = count.error();
    *bytes = unpacker.buffer_.data();
    return count ? static_cast<la_ssize_t>(*count) : -1;
  }

  [[nodiscard]] std::unexpected<Error> Failure() const {
    if (error_below_) return Fail(*error_below_);
    const char* why = archive_error_string(handle_.get());
    return Fail(ErrorKind::kOther, "it is a corrupt or cut-off archive ({})", why == nullptr ? "no reason given" : why);
  }

  ReadBytes below_;
  std::string buffer_ = std::string(kPiece, '\0');
  std::optional<Error> error_below_;
  std::unique_ptr<archive, int (*)(archive*)> handle_{archive_read_new(), archive_read_free};
};

class Walk {
 public:
  Walk(const ReadText& read, Strings& skipped, const Limits& limits)
      : read_(read), skipped_(skipped), limits_(limits) {}

  // `depth` counts the archives around it.
  Result<> Visit(const std::string& name, const ReadBytes& bytes, int depth) {
    Unpacker unpacker(bytes);
    TRY(unpacker.Open());
    while (archive_entry* entry = TRY(unpacker.NextEntry())) {
      if (unpacker.IsPacked() && depth >= limits_.nesting) {
        return Fail(ErrorKind::kExpired, "it has archives nested more than {} deep", limits_.nesting);
      }
      const ReadBytes content = [&](std::string& buffer) -> Result<size_t> {
        const size_t count = TRY(unpacker.Read(buffer));
        if (unpacker.IsPacked()) TRY(Spend(count));
        return count;
      };
      if (!unpacker.HasEntries()) return VisitText(name, content);
      if (++entries_ > limits_.entries)
        return Fail(ErrorKind::kExpired, "it has more than {} entries", limits_.entries);
      if (archive_entry_filetype(entry) != AE_IFREG) continue;
      const char* path = archive_entry_pathname(entry);
      const std::string inner = JoinPath(name, path == nullptr ? "?" : path);
      const std::uint64_t size = archive_entry_size(entry);
      const std::uint64_t before = spent_;
      if (size > limits_.unpacked_bytes - spent_) return Spend(size);
      if (const Result<> visited = Visit(inner, content, depth + 1); !visited) {
        if (visited.error().kind == ErrorKind::kExpired) return visited;
        skipped_.push_back(visited.error().While(inner).message);
        if (size > spent_ - before) TRY(Spend(size - (spent_ - before)));  // Skipping unpacks too.
      }
    }
    return {};
  }

 private:
  Result<> Spend(std::uint64_t bytes) {
    spent_ += std::min(bytes, limits_.unpacked_bytes + 1);
    if (spent_ <= limits_.unpacked_bytes) return {};
    return Fail(ErrorKind::kExpired, "it unpacks to more than {} MiB; unpack it, and name the files that matter",
                limits_.unpacked_bytes >> 20U);
  }

  Result<> VisitText(const std::string& name, const ReadBytes& bytes) {
    TextDecoder decoder;
    std::string buffer(kPiece, '\0');
    return read_(name, [&]() -> Result<std::string_view> {
      for (;;) {
        const size_t count = TRY(bytes(buffer));
        if (count == 0) return "";
        if (const std::string_view text = TRY(decoder.Decode({buffer.data(), count})); !text.empty()) return text;
      }
    });
  }

  const ReadText& read_;
  Strings& skipped_;
  const Limits& limits_;
  std::uint64_t spent_ = 0;
  size_t entries_ = 0;
};

Result<> ReadOneFile(const std::string& path, const ReadText& read_text, Strings& skipped, const Limits& limits) {
  const std::string name = path == "-" ? "standard input" : path;
  const Fd file(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return FailErrno("read", name);
  const ReadBytes bytes = [&](std::string& buffer) -> Result<size_t> {
    const ssize_t count = TEMP_FAILURE_RETRY(read(file.get(), buffer.data(), buffer.size()));
    if (count < 0) return FailErrno("read", "it");
    return count;
  };
  const Result<> visited = Walk(read_text, skipped, limits).Visit(name, bytes, 0);
  return visited ? visited : Fail(visited.error().While(name));
}

}  // namespace

Result<> ReadSource(const std::string& path, const ReadText& read, Strings& skipped, const Limits& limits) {
  namespace fs = std::filesystem;
  std::error_code error;
  if (!fs::is_directory(path, error)) return ReadOneFile(path, read, skipped, limits);
  Strings files;
  for (fs::recursive_directory_iterator entry(path, fs::directory_options::skip_permission_denied, error);
       !error && entry != fs::end(entry); entry.increment(error)) {
    if (entry->path().filename() == ".git") entry.disable_recursion_pending();
    if (std::error_code dangling; entry->is_regular_file(dangling)) files.push_back(entry->path());
    if (files.size() > limits.entries)
      return Fail(ErrorKind::kInvalid, "{} has more than {} files", path, limits.entries);
  }
  if (error) return Fail(ErrorKind::kOther, "cannot list {}: {}", path, error.message());
  if (files.empty()) return Fail(ErrorKind::kNotFound, "{} has no file that can be read", path);
  std::ranges::sort(files);
  for (const std::string& file : files) {
    if (const Result<> done = ReadOneFile(file, read, skipped, limits); !done) skipped.push_back(done.error().message);
  }
  return {};
}

}  // namespace greenlight::doctor
