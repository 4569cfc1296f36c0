#include "base/encoding.h"

#include "base/text.h"

namespace greenlight {
namespace {

size_t CountZeros(std::string_view bytes, size_t first) {
  size_t zeros = 0;
  for (size_t i = first; i < bytes.size(); i += 2) zeros += static_cast<size_t>(bytes[i] == '\0');
  return zeros;
}

bool LooksBinary(std::string_view text) {
  const size_t controls = std::ranges::count_if(text, [](unsigned char byte) {
    return byte < ' ' && !std::string_view("\t\n\r\b\f\x1b").contains(static_cast<char>(byte));
  });
  return controls > 8 && controls * 20 > text.size();
}

void AppendUtf8(std::uint32_t code, std::string& out) {
  const unsigned more = static_cast<unsigned>(code >= 0x80) + static_cast<unsigned>(code >= 0x800) +
                        static_cast<unsigned>(code >= 0x10000);
  constexpr unsigned kLeads[] = {0x00, 0xC0, 0xE0, 0xF0};
  out += static_cast<char>(kLeads[more] | code >> (6 * more));
  for (unsigned i = more; i-- > 0;) out += static_cast<char>(0x80U | (code >> (6 * i) & 0x3FU));
}

}  // namespace

Result<std::string_view> TextDecoder::Decode(std::string_view bytes) {
  if (encoding_ == Encoding::kUndecided) {
    const std::string_view sample = bytes.substr(0, 4096);
    const auto only_at = [&](size_t first) {
      return CountZeros(sample, first) * 3 > sample.size() && CountZeros(sample, 1 - first) * 10 < sample.size();
    };
    encoding_ = Encoding::kUtf8;
    if (bytes.starts_with("\xFF\xFE") || only_at(1)) encoding_ = Encoding::kLittleEndian;
    if (bytes.starts_with("\xFE\xFF") || only_at(0)) encoding_ = Encoding::kBigEndian;
    std::string_view text = TRY(Decode(bytes));
    if (LooksBinary(text.substr(0, 4096))) return Fail(ErrorKind::kInvalid, "it is a binary file, not text");
    if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
    return text;
  }
  if (encoding_ == Encoding::kUtf8) return bytes;
  pending_ += bytes;
  decoded_.clear();
  const size_t high = encoding_ == Encoding::kLittleEndian ? 1 : 0;
  const auto unit = [&](size_t at) -> std::uint32_t {
    return static_cast<unsigned char>(pending_[at + high]) * 256U + static_cast<unsigned char>(pending_[at + 1 - high]);
  };
  size_t at = 0;
  for (; at + 1 < pending_.size(); at += 2) {
    std::uint32_t code = unit(at);
    if (code >= 0xD800 && code < 0xDC00) {
      if (at + 3 >= pending_.size()) break;
      code = 0x10000 + ((code & 0x3FFU) << 10U) + (unit(at += 2) & 0x3FFU);
    }
    AppendUtf8(code, decoded_);
  }
  pending_.erase(0, at);
  return decoded_;
}

}  // namespace greenlight
