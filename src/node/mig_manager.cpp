#include "node/mig_manager.h"

#include "base/json_fields.h"
#include "base/log.h"
#include "driver/tools.h"
#include "driver/users.h"
#include "host/records.h"
#include "host/systemd.h"
#include "node/mig_findings.h"
#include "node/serving.h"

namespace greenlight::node {
namespace {

constexpr char kMigRecord[] = "mig.json";

using Partition = gpu::Partitioned::Outcome;

std::string KeyOf(const api::MigSpec& spec) { return Fingerprint(spec.config + Serialize(ToJson(spec.entries))); }

void NoteFailure(const Result<>& result, Facts& facts) {
  if (!result) facts.failed_extras.push_back(result.error());
}

}  // namespace

MigManager::MigManager(host::Host host, GpuChecks& checks, std::function<void()> let_go)
    : host_(std::move(host)),
      checks_(checks),
      let_go_(std::move(let_go)),
      record_(FromJson<Record>(host::ReadRecord(host_, kMigRecord).value_or(Json()))),
      saved_(record_) {}

void MigManager::Step(Facts& facts, const api::GpuNodeSpec& spec, bool driver_ready) {
  NoteFailure(StartClients(), facts);  // Those of an agent that was killed half-way.
  if (!spec.mig.manage || !driver_ready) return;
  if (refusal_ && refusal_->key != KeyOf(spec.mig) + facts.epoch) refusal_.reset();

  std::vector<Change> free = FreeAmong(FindChanges(facts, spec), facts, spec.mig);
  // The grant comes a pass after the GPUs were withdrawn, so no pod can be on its way to them.
  const auto request = [&] {
    std::string text = KeyOf(spec.mig);
    for (const Change& change : free) text += change.device.uuid;
    return free.empty() ? "" : Fingerprint(text);
  };
  if (request() != spec.grants.mig_change) std::erase_if(free, [](const Change& each) { return !each.after_reload; });
  if (!free.empty()) {
    for (const Change& change : free) checks_.ForgetCuda(gpu::AllUuids(change.device));
    NoteFailure(Carry(free, facts, spec.mig), facts);
    NoteFailure(StartClients(), facts);
    checks_.Refresh();
    checks_.ReadInventory(facts);
  }

  free = FreeAmong(FindChanges(facts, spec), facts, spec.mig);
  MigProgress& progress = facts.mig;
  progress.request = request();
  if (!free.empty()) progress.findings.push_back(AwaitingClients());
  if (refusal_) progress.findings.push_back(refusal_->finding);
  progress.status.state = progress.changing.empty() ? "success" : "pending";
  if (HasError(progress.findings)) progress.status.state = "failed";
  if (progress.status.state == "success") record_.rebooted_for.clear();
  if (refusal_ && refusal_->needs_reboot && spec.mig.reboot) SeekReboot(facts, spec);
  NoteFailure(Save(), facts);
}

std::vector<MigManager::Change> MigManager::FindChanges(Facts& facts, const api::GpuNodeSpec& spec) {
  const std::vector<gpu::Device> devices = KnownGpus(facts);
  facts.mig = {.status = {.config = spec.mig.config}};
  if (std::ranges::any_of(devices, &gpu::Device::mig_capable)) facts.mig.status.layouts = mig::GeneratedNames(devices);
  std::ranges::copy_if(spec.findings, std::back_inserter(facts.mig.findings),
                       [](const Finding& each) { return each.reason == reason::kMigConfigInvalid; });
  Result<mig::Layouts> by_label;
  if (!spec.mig.config.empty() && !HasError(facts.mig.findings) && !refusal_)
    by_label = mig::LayoutsByLabel(devices, spec.mig);
  if (!by_label) facts.mig.findings.push_back(LayoutInvalid(by_label.error()));

  std::vector<Change> changes;
  for (const gpu::Device& device : AnsweringGpus(facts)) {
    if (!device.mig_capable || health::IsOutOfService(device, spec.health)) continue;
    mig::Remembered& known =
        record_.gpus.try_emplace(device.uuid, mig::Remembered{device.Layout(), facts.epoch}).first->second;
    if (FaultOf(facts, device.pci_address) != nullptr) {
      known.epoch.clear();  // The reset that cures it will take its instances.
      continue;
    }
    const gpu::MigLayout by_memory = mig::LayoutByMemory(device, known, facts.epoch);
    const bool labelled = by_label && by_label->contains(device.pci_address);
    const gpu::MigLayout wanted = labelled ? by_label->at(device.pci_address) : by_memory;
    if (wanted != device.Layout()) {
      changes.push_back(
          {device, wanted, by_memory == wanted ? device.Layout() : by_memory, known.epoch != facts.epoch});
      facts.mig.changing.push_back(device.pci_address);
      continue;
    }
    known = {wanted, facts.epoch};
    hindrances_.erase(device.pci_address);
    // Left from a label that was taken back.
    if (labelled && device.mig_pending != wanted.enabled &&
        checks_.helper()->SetPendingMigMode(device.pci_address, wanted.enabled))
      checks_.Refresh();
  }
  return changes;
}

std::vector<MigManager::Change> MigManager::FreeAmong(const std::vector<Change>& changes, Facts& facts,
                                                      const api::MigSpec& spec) {
  std::vector<Change> free;
  for (const Change& change : changes) {
    const gpu::Device& device = change.device;
    if (const Strings pods = kubelet::PodsOn(facts.holdings, gpu::AllUuids(device)); !pods.empty()) {
      facts.mig.findings.push_back(HeldByPods(device, pods, spec.evict));
      std::ranges::copy(pods, std::back_inserter(facts.mig.status.blocking_pods));
      continue;
    }
    // Each try pauses the node's clients, so the next waits until one of those who were in the way has gone.
    if (const auto found = hindrances_.find(device.pci_address);
        found != hindrances_.end() && !found->second.retry.IsDue()) {
      const Strings users = driver::FindUsersOf(host_, device.minor.value_or(-1));
      if (std::ranges::all_of(found->second.users, [&](const std::string& each) { return Contains(users, each); })) {
        facts.mig.findings.push_back(HeldByProcesses(device, found->second.users, found->second.error));
        continue;
      }
    }
    free.push_back(change);
  }
  return free;
}

Result<> MigManager::Carry(const std::vector<Change>& changes, const Facts& facts, const api::MigSpec& spec) {
  for (const Change& change : changes) {
    mig::Remembered& known = record_.gpus.at(change.device.uuid);
    known = {mig::LayoutByMemory(change.device, known, facts.epoch), facts.epoch, /*changing=*/true};
  }
  TRY(StopClients(spec.host_clients));
  let_go_();
  std::vector<const Change*> done;
  for (const Change& change : changes) {
    const std::string& address = change.device.pci_address;
    const gpu::Partitioned result = Apply(facts, address, change.wanted);
    LogInfo("changing the MIG layout of {}: {} {}", address, NameOf(result.outcome), result.error);
    if (result.outcome == Partition::kDone) {
      done.push_back(&change);
      continue;
    }
    // Before the host's clients are back, or they would be taken for what was in the way.
    const Strings users = driver::FindUsersOf(host_, change.device.minor.value_or(-1));
    std::ignore = Apply(facts, address, change.fallback);
    if (result.outcome == Partition::kInUse) {
      Hindrance& hindrance = hindrances_[address];
      std::tie(hindrance.users, hindrance.error) = std::pair(users, result.error);
      hindrance.retry.Postpone();
      continue;
    }
    Refuse(change, result, facts, spec);
    if (result.outcome == Partition::kNeedsReset) continue;
    for (const Change* each : done) {
      if (each->fallback == record_.gpus.at(each->device.uuid).layout)
        std::ignore = Apply(facts, each->device.pci_address, each->fallback);
    }
    break;
  }
  return {};
}

gpu::Partitioned MigManager::Apply(const Facts& facts, const std::string& address, const gpu::MigLayout& layout) const {
  gpu::Partitioned result = checks_.helper()->Partition(address, layout);
  if (result.outcome != Partition::kNeedsReset || !facts.install) return result;
  const Result<> reset = driver::ResetGpu(host_, *facts.install, address);
  if (reset) return checks_.helper()->Partition(address, layout);
  return {FailedWith(reset, ErrorKind::kConflict) ? Partition::kInUse : Partition::kNeedsReset, reset.error().message};
}

void MigManager::Refuse(const Change& change, const gpu::Partitioned& result, const Facts& facts,
                        const api::MigSpec& spec) {
  const bool needs_reboot = result.outcome == Partition::kNeedsReset;
  if (needs_reboot) std::ignore = checks_.helper()->SetPendingMigMode(change.device.pci_address, change.wanted.enabled);
  record_.gpus.at(change.device.uuid).changing = false;
  refusal_ = {KeyOf(spec) + facts.epoch,
              needs_reboot ? NeedsReboot(change.device, result.error, record_.rebooted_for == KeyOf(spec))
                           : ChangeFailed(change.device, result.error),
              needs_reboot};
}

// Once for each label, and only when no pod has a GPU here.
void MigManager::SeekReboot(Facts& facts, const api::GpuNodeSpec& spec) {
  if (record_.rebooted_for == KeyOf(spec.mig) && !rebooting_) return;
  MigProgress& progress = facts.mig;
  progress = {.status = {.config = spec.mig.config, .state = "pending", .layouts = progress.status.layouts}};
  for (const gpu::Device& device : KnownGpus(facts)) {
    progress.changing.push_back(device.pci_address);
    const Strings pods = kubelet::PodsOn(facts.holdings, gpu::AllUuids(device));
    if (!pods.empty()) progress.findings.push_back(HeldByPods(device, pods, spec.mig.evict));
    std::ranges::copy(pods, std::back_inserter(progress.status.blocking_pods));
  }
  if (!progress.findings.empty()) return;
  progress.status.state = "rebooting";
  progress.findings = {AwaitingReboot()};
  progress.reboot_request = "reboot-" + KeyOf(spec.mig);
  if (rebooting_ || spec.grants.reboot != progress.reboot_request) return;
  record_.rebooted_for = KeyOf(spec.mig);
  if (const Result<> saved = Save(); !saved) return NoteFailure(saved, facts);  // Unrecorded, it could repeat.
  LogInfo("rebooting the node, for its MIG mode");
  const Result<std::string> asked = host::Systemctl(host_, {"--no-block", "start"}, "reboot.target");
  rebooting_ = asked.has_value();
  if (!asked) refusal_->finding.evidence.push_back(asked.error().message);
}

Result<> MigManager::StopClients(const Strings& units) {
  for (const std::string& unit : units) {
    if (!Contains(record_.stopped_units, unit) && host::Systemctl(host_, {"is-active"}, unit))
      record_.stopped_units.push_back(unit);
  }
  TRY(Save());
  for (const std::string& unit : record_.stopped_units) {
    if (const Result<std::string> stopped = host::Systemctl(host_, {"stop"}, unit); !stopped)
      LogWarning("{}", stopped.error().message);
  }
  return {};
}

Result<> MigManager::StartClients() {
  for (; !record_.stopped_units.empty(); record_.stopped_units.pop_back()) {
    const Result<std::string> started = host::Systemctl(host_, {"--no-block", "start"}, record_.stopped_units.back());
    if (!started) LogWarning("{}", started.error().message);
  }
  return Save();
}

Result<> MigManager::Save() {
  if (record_ != saved_) TRY(host::WriteRecord(host_, kMigRecord, ToJson(record_)));
  saved_ = record_;
  return {};
}

}  // namespace greenlight::node
