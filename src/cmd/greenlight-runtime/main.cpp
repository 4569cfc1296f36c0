// Installed on the host as nvidia-container-runtime, the OCI handler, and as nvidia-cdi-hook.
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "inject/handler.h"
#include "inject/hook.h"

namespace greenlight {
namespace {

Result<> Main(std::string_view name, const Strings& arguments) {
  if (!name.ends_with("-hook")) return Fail(inject::RunHandler(arguments));
  umask(022);  // The container's user must be able to read what the hook makes.
  return inject::RunHook(arguments, TRY(ReadAll(STDIN_FILENO, "standard input")));
}

}  // namespace
}  // namespace greenlight

int main(int argc, char** argv) { return greenlight::ExitStatus(greenlight::Main(argv[0], {argv + 1, argv + argc})); }
