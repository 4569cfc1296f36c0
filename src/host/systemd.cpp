#include "host/systemd.h"

#include "base/process.h"

namespace greenlight::host {

Result<std::string> Systemctl(const Host& host, Strings arguments, const std::string& unit) {
  arguments.insert(arguments.begin(), host.IsFile("/usr/bin/systemctl") ? "/usr/bin/systemctl" : "/bin/systemctl");
  arguments.insert(arguments.end(), {"--", unit});
  return OutputOf({.arguments = arguments, .root = host.root()});
}

}  // namespace greenlight::host
