#include "base/pack.h"

#include <zstd.h>

#include <memory>
#include <mutex>
#include <new>

namespace greenlight::pack {
namespace {

// With buffers of the right size, zstd fails only for want of memory.
size_t Checked(size_t result) {
  if (ZSTD_isError(result) != 0) throw std::bad_alloc();
  return result;
}

}  // namespace

// Each has one context for all threads, since a context is as large as a hundred packed values.
std::string Compress(std::string_view bytes) {
  static std::mutex mutex;
  static const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> kContext(ZSTD_createCCtx(), ZSTD_freeCCtx);
  std::string buffer(ZSTD_compressBound(bytes.size()), '\0');
  const std::scoped_lock lock(mutex);
  constexpr int kFastest = -1;
  return buffer.substr(0, Checked(ZSTD_compressCCtx(kContext.get(), buffer.data(), buffer.size(), bytes.data(),
                                                    bytes.size(), kFastest)));
}

std::string Expand(std::string_view compressed) {
  static std::mutex mutex;
  static const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> kContext(ZSTD_createDCtx(), ZSTD_freeDCtx);
  std::string bytes(ZSTD_getFrameContentSize(compressed.data(), compressed.size()), '\0');
  const std::scoped_lock lock(mutex);
  Checked(ZSTD_decompressDCtx(kContext.get(), bytes.data(), bytes.size(), compressed.data(), compressed.size()));
  return bytes;
}

}  // namespace greenlight::pack
