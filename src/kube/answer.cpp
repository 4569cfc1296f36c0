#include "kube/answer.h"

#include <array>
#include <boost/json/basic_parser_impl.hpp>
#include <boost/json/monotonic_resource.hpp>
#include <boost/json/value_stack.hpp>
#include <span>

namespace greenlight::kube {
namespace {

std::string_view UnreadMemberOf(std::string_view key) {
  if (key == "metadata") return "managedFields";
  return key == "status" ? "images" : "";
}

// Builds the value from the parser's calls, and passes over the unread members.
// NOLINTBEGIN(readability-identifier-naming, readability-convert-member-functions-to-static): Boost's interface.
class Builder {
 public:
  using View = boost::json::string_view;
  using Code = boost::json::error_code;

  static constexpr size_t max_object_size = JsonObject::max_size();
  static constexpr size_t max_array_size = JsonArray::max_size();
  static constexpr size_t max_key_size = boost::json::string::max_size();
  static constexpr size_t max_string_size = boost::json::string::max_size();

  Builder(std::span<unsigned char> scratch, size_t expected_size) : stack_({}, scratch.data(), scratch.size()) {
    stack_.reset(boost::json::make_shared_resource<boost::json::monotonic_resource>(expected_size));
  }

  Json Release() { return stack_.release(); }

  bool on_object_begin(Code& /*error*/) { return Open(); }
  bool on_array_begin(Code& /*error*/) { return Open(); }
  bool on_object_end(size_t size, Code& /*error*/) {
    return Close([&](size_t dropped) { stack_.push_object(size - dropped); });
  }
  bool on_array_end(size_t size, Code& /*error*/) {
    return Close([&](size_t /*dropped*/) { stack_.push_array(size); });
  }

  // A key comes in parts only if it has escapes, which those that we look for never need.
  bool on_key(View last_part, size_t size, Code& /*error*/) {
    if (skipping_) return true;
    const std::string_view key = last_part.size() == size ? std::string_view(last_part) : "";
    skipping_ = !key.empty() && key == levels_.back().unread;
    if (skipping_) {
      ++levels_.back().dropped;
    } else {
      stack_.push_key(last_part);
      unread_in_next_ = UnreadMemberOf(key);
    }
    return true;
  }

  bool on_key_part(View part, size_t /*size*/, Code& /*error*/) { return Part(part); }
  bool on_string_part(View part, size_t /*size*/, Code& /*error*/) { return Part(part); }
  bool on_string(View last_part, size_t /*size*/, Code& /*error*/) {
    return Scalar([&] { stack_.push_string(last_part); });
  }
  bool on_int64(std::int64_t value, View /*text*/, Code& /*error*/) {
    return Scalar([&] { stack_.push_int64(value); });
  }
  bool on_uint64(std::uint64_t value, View /*text*/, Code& /*error*/) {
    return Scalar([&] { stack_.push_uint64(value); });
  }
  bool on_double(double value, View /*text*/, Code& /*error*/) {
    return Scalar([&] { stack_.push_double(value); });
  }
  bool on_bool(bool value, Code& /*error*/) {
    return Scalar([&] { stack_.push_bool(value); });
  }
  bool on_null(Code& /*error*/) {
    return Scalar([&] { stack_.push_null(); });
  }

  bool on_document_begin(Code& /*error*/) { return true; }
  bool on_document_end(Code& /*error*/) { return true; }
  bool on_number_part(View /*part*/, Code& /*error*/) { return true; }
  bool on_comment_part(View /*part*/, Code& /*error*/) { return true; }
  bool on_comment(View /*text*/, Code& /*error*/) { return true; }

 private:
  struct Level {
    std::string_view unread;
    size_t dropped = 0;
  };

  bool Open() {
    if (skipping_) {
      ++skipped_depth_;
    } else {
      levels_.push_back({std::exchange(unread_in_next_, {})});
    }
    return true;
  }

  bool Close(const auto& push) {
    if (skipping_) {
      skipping_ = --skipped_depth_ > 0;
    } else {
      push(levels_.back().dropped);
      levels_.pop_back();
    }
    return true;
  }

  bool Part(View part) {
    if (!skipping_) stack_.push_chars(part);
    return true;
  }

  bool Scalar(const auto& push) {
    if (skipping_) {
      skipping_ = skipped_depth_ > 0;
    } else {
      push();
      unread_in_next_ = {};
    }
    return true;
  }

  boost::json::value_stack stack_;
  std::vector<Level> levels_;
  std::string_view unread_in_next_;
  bool skipping_ = false;
  int skipped_depth_ = 0;
};
// NOLINTEND(readability-identifier-naming, readability-convert-member-functions-to-static)

}  // namespace

Result<Json> ParseAnswer(std::string_view text) {
  boost::json::parse_options options;
  options.max_depth = kDeepestJson;
  alignas(Json) std::array<unsigned char, 8192> scratch;  // NOLINT(*-member-init): written before it is read.
  boost::json::basic_parser<Builder> parser(options, scratch, text.size());
  boost::json::error_code error;
  const size_t used = parser.write_some(/*more=*/false, text.data(), text.size(), error);
  if (!error && used < text.size()) error = boost::json::error::extra_data;
  if (error) return Fail(ErrorKind::kInvalid, "not valid JSON ({})", error.message());
  return parser.handler().Release();
}

}  // namespace greenlight::kube
