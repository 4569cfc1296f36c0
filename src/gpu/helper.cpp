#include "gpu/helper.h"

#include <unistd.h>

#include "base/json_fields.h"

namespace greenlight::gpu {

Result<Helper> Helper::Create(std::string program, const DriverView& view, std::stop_token stop) {
  TempFolder links = TRY(TempFolder::Create());
  for (const auto& [name, path] : view.libraries) {
    if (symlink(path.c_str(), JoinPath(links.path(), name).c_str()) != 0) return FailErrno("link", path);
  }
  Command command{
      .arguments = {std::move(program), "--dev", view.dev_folder, "--run", view.run_folder},
      .environment = {"LD_LIBRARY_PATH=" + links.path(), "CUDA_CACHE_DISABLE=1"},
      .deadline = 2min,  // Without the persistence daemon, each of eight large GPUs takes seconds to wake.
      .stop = std::move(stop),
  };
  return Helper(std::move(links), std::move(command));
}

Inventory Helper::ReadInventory() const {
  Command command = command_;
  command.arguments.emplace_back("inventory");
  const Result<Exit> exit = Run(command);
  if (!exit) return {.error = exit.error().message};
  const Result<Json> answer = ParseJson(exit->out);
  if (answer) return FromJson<Inventory>(*answer);
  return {.error = Format("greenlight-gpu ended with status {}: {}", exit->status, Shorten(Printable(exit->err), 300))};
}

Result<> Helper::CheckCuda(const std::string& uuid) const {
  Command command = command_;
  command.arguments.emplace_back("vector-add");
  command.environment.push_back("CUDA_VISIBLE_DEVICES=" + uuid);
  const Exit exit = TRY(Run(command));
  if (exit.status == 0) return {};
  const std::string message = Shorten(Printable(exit.err), 300);
  return Fail(ErrorKind::kOther, "{}",
              message.empty() ? Format("the check ended with status {}", exit.status) : message);
}

Result<std::string> FindSiblingProgram(const std::string& name) {
  std::string sibling = JoinPath(DirName(OwnPath()), name);
  if (access(sibling.c_str(), X_OK) == 0) return sibling;
  Result<std::string> found = FindProgram(name);
  if (!found) return Fail(ErrorKind::kNotFound, "{} is neither in {} nor in PATH", name, DirName(sibling));
  return found;
}

}  // namespace greenlight::gpu
