#include "sim/gpu_commands.h"

namespace greenlight::sim {
namespace {

// As `nvidia-smi mig -cgi ... -C` does: in the order given, each in the first free place.
Result<> SplitByHand(const MigTable& table, const std::string& shapes, GpuState& state) {
  if (table.empty()) return Fail(ErrorKind::kInvalid, "this GPU has no MIG");
  state = {.mig = shapes != "off", .mig_pending = shapes != "off"};
  for (const std::string& name : Split(shapes == "on" || shapes == "off" ? "" : shapes, ",")) {
    const auto shape = std::ranges::find_if(table, [&](const MigShape& each) { return each.name == name; });
    if (shape == table.end()) return Fail(ErrorKind::kInvalid, "this GPU has no profile {}", name);
    std::optional<unsigned> id;
    for (const unsigned start : shape->starts) {
      if (!id) id = AddInstance(table, *shape, start, state.instances);
    }
    if (!id) return Fail(ErrorKind::kInvalid, "there is no room for {}", name);
    AddPart(*shape, shape->slices, *std::ranges::find(state.instances, *id, &Instance::id));
  }
  return {};
}

void Raise(Xid xid, Machine& machine) {
  const std::map<unsigned, const char*> leaves = {
      {48, "ecc"}, {63, "remap-pending"}, {64, "remap-failed"}, {79, "lost"}, {95, "needs-reset"}};
  machine.xids.push_back(xid);
  if (leaves.contains(xid.code)) machine.faults.push_back(Format("{}:{}", leaves.at(xid.code), xid.gpu));
}

}  // namespace

Result<> ChangeGpu(const Strings& words, Machine& machine) {
  const std::map<std::string, size_t> lengths = {{"mig", 3}, {"xid", 3}, {"load", 5}, {"reset", 2}};
  if (!lengths.contains(words[0]) || lengths.at(words[0]) != words.size())
    return Fail(ErrorKind::kNotFound, "there is no command '{}'", Join(words, " "));
  const auto number = [&](size_t i) { return static_cast<unsigned>(ParseInt(words[i]).value_or(0)); };
  const std::int64_t index = ParseInt(words[1]).value_or(-1);
  if (index < 0 || index >= std::ssize(machine.gpu_states))
    return Fail(ErrorKind::kInvalid, "there is no GPU {}", words[1]);

  if (words[0] == "mig") return SplitByHand(machine.profile().mig, words[2], machine.gpu_states[index]);
  if (words[0] == "xid") Raise({number(1), number(2)}, machine);
  if (words[0] == "reset") machine.Reset(index);
  if (words[0] == "load") {
    std::erase_if(machine.loads, [&](const Load& each) { return each.pid == number(2); });
    machine.loads.push_back({number(1), number(2), number(3), number(4)});
  }
  return {};
}

}  // namespace greenlight::sim
