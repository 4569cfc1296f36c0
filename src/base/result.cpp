#include "base/result.h"

#include <cerrno>
#include <system_error>

namespace greenlight {
namespace {

ErrorKind KindOf(int number) {
  switch (number) {
    case ENOENT:
    case ENOTDIR:
      return ErrorKind::kNotFound;
    case EEXIST:
      return ErrorKind::kConflict;
    case EACCES:
    case EPERM:
    case EROFS:
      return ErrorKind::kDenied;
    default:
      return ErrorKind::kOther;
  }
}

}  // namespace

std::unexpected<Error> FailErrno(std::string_view verb, std::string_view object) {
  const int number = errno;
  return Fail(KindOf(number), "cannot {} {}: {}", verb, object, std::generic_category().message(number));
}

}  // namespace greenlight
