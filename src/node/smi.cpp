#include "node/smi.h"

#include <unistd.h>

#include "base/process.h"
#include "host/records.h"
#include "node/driver_source.h"

namespace greenlight::node {

Result<> BecomeSmi(const host::Host& host, Strings arguments) {
  Facts facts{.identity = host::ReadIdentity(host)};
  ObserveDriver(host, api::ReadSpec(host::ReadRecord(host, host::kSpecRecord).value_or(Json())), facts);
  if (!facts.install) return Fail(ErrorKind::kNotFound, "this node has no driver yet; `greenlight status` says why");
  const driver::Install& install = *facts.install;
  const auto smi = std::ranges::find(install.programs, "/usr/bin/nvidia-smi", &driver::File::in_container);
  if (smi == install.programs.end())
    return Fail(ErrorKind::kNotFound, "the driver under {} has no nvidia-smi", install.root);

  // The root that has the device nodes is the one with a libc.
  const size_t prefix = install.dev_root == "/" ? 0 : host.Canonical(install.dev_root).size();
  Strings folders;
  for (const driver::Library& library : install.libraries) {
    if (std::string folder(DirName(library.on_host).substr(prefix)); !Contains(folders, folder))
      folders.push_back(folder);
  }
  arguments.insert(arguments.begin(), smi->on_host.substr(prefix));
  const Strings environment = {"LD_LIBRARY_PATH=" + Join(folders, ":")};
  if (chroot(host.Locate(install.dev_root).c_str()) == 0 && chdir("/") == 0) {
    execve(arguments[0].c_str(), NullTerminated(arguments).data(), NullTerminated(environment).data());
  }
  return FailErrno("start", smi->on_host);
}

}  // namespace greenlight::node
