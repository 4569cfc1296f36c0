#include "gpu/helper.h"

#include <unistd.h>

#include <thread>

#include "base/json_fields.h"

namespace greenlight::gpu {
namespace {

// Without the persistence daemon, each large GPU takes seconds to wake.
constexpr Duration kOneGpuDeadline = 10s;
constexpr Duration kAllGpusDeadline = 45s;

Result<> ResultOf(const Command& command) {
  const Exit exit = TRY(Run(command));
  if (exit.status == 0) return {};
  const std::string message = Shorten(Printable(exit.err), 300);
  return Fail(ErrorKind::kOther, "{}",
              message.empty() ? Format("greenlight-gpu ended with status {}", exit.status) : message);
}

}  // namespace

Result<Helper> Helper::Create(std::string program, const DriverView& view, std::stop_token stop) {
  TempFolder links = TRY(TempFolder::Create());
  for (const auto& [name, path] : view.libraries) {
    if (symlink(path.c_str(), JoinPath(links.path(), name).c_str()) != 0) return FailErrno("link", path);
  }
  Command command{
      .arguments = {std::move(program), "--dev", view.dev_folder, "--run", view.run_folder},
      .environment = {"LD_LIBRARY_PATH=" + links.path(), "CUDA_CACHE_DISABLE=1"},
      .deadline = 2min,
      .stop = std::move(stop),
  };
  return Helper(std::move(links), std::move(command));
}

Command Helper::CommandFor(const Strings& arguments) const {
  Command command = command_;
  command.arguments.insert(command.arguments.end(), arguments.begin(), arguments.end());
  return command;
}

Inventory Helper::ReadInventory(const Strings& addresses) const {
  Command command = CommandFor({"--only", Join(addresses, ","), "inventory"});
  command.deadline = addresses.size() == 1 ? kOneGpuDeadline : kAllGpusDeadline;
  const Result<Exit> exit = Run(command);
  if (!exit) {
    return {.error = exit.error().message,
            .timed_out = FailedWith(exit, ErrorKind::kTimeout) && !command.stop.stop_requested()};
  }
  const Result<Json> answer = ParseJson(exit->out);
  if (answer) return FromJson<Inventory>(*answer);
  return {.error = Format("greenlight-gpu ended with status {}: {}", exit->status, Shorten(Printable(exit->err), 300))};
}

Strings Helper::FindHung(const Strings& addresses) const {
  Strings hung = addresses;
  std::vector<std::jthread> probes;
  probes.reserve(hung.size());
  for (std::string& address : hung) {
    probes.emplace_back([this, &address] {
      if (!ReadInventory({address}).timed_out) address.clear();
    });
  }
  probes.clear();
  std::erase(hung, "");
  return hung;
}

Result<> Helper::CheckCuda(const std::string& uuid) const {
  Command command = CommandFor({"vector-add"});
  command.environment.push_back("CUDA_VISIBLE_DEVICES=" + uuid);
  return ResultOf(command);
}

Partitioned Helper::Partition(const std::string& address, const MigLayout& layout) const {
  const Result<std::string> answer = OutputOf(CommandFor({"partition", address, Serialize(ToJson(layout))}));
  if (!answer) return {.error = answer.error().message};
  return FromJson<Partitioned>(ParseJson(*answer).value_or(Json()));
}

Result<> Helper::SetPendingMigMode(const std::string& address, bool enabled) const {
  return ResultOf(CommandFor({enabled ? "mig-on" : "mig-off", address}));
}

Result<> Helper::SetExclusive(const std::string& address, bool exclusive) const {
  return ResultOf(CommandFor({exclusive ? "exclusive" : "shared", address}));
}

Result<std::string> FindSiblingProgram(const std::string& name) {
  std::string sibling = JoinPath(DirName(OwnPath()), name);
  if (access(sibling.c_str(), X_OK) == 0) return sibling;
  Result<std::string> found = FindProgram(name);
  if (!found) return Fail(ErrorKind::kNotFound, "{} is neither in {} nor in PATH", name, DirName(sibling));
  return found;
}

}  // namespace greenlight::gpu
