#include "base/log.h"

#include <unistd.h>

#include <cerrno>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

namespace greenlight {

void Log(std::string_view level, std::string_view message) {
  std::ignore =
      WriteAll(STDERR_FILENO, Format("{} {} {}\n", FormatMicroTime(WallClock::now()), level, Printable(message)));
}

void Print(std::string_view text) { std::ignore = WriteAll(STDOUT_FILENO, text); }

void PrintError(std::string_view message) {
  std::ignore = WriteAll(STDERR_FILENO, Format("{}: {}\n", program_invocation_short_name, Printable(message)));
}

int ExitStatus(const Result<>& result) {
  if (!result) PrintError(result.error().message);
  return result ? 0 : 1;
}

}  // namespace greenlight
