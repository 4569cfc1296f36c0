#pragma once

#include "mig/plan.h"
#include "node/gpu_checks.h"

namespace greenlight::node {

// Gives each GPU the MIG layout that the node's label names, or the one that it had before the driver was loaded anew.
class MigManager {
 public:
  // `let_go` has our own processes close the GPUs.
  MigManager(host::Host host, GpuChecks& checks, std::function<void()> let_go);

  // Sets `mig`, and after a change `inventory` too.
  void Step(Facts& facts, const api::GpuNodeSpec& spec, bool driver_ready);

 private:
  struct Record {
    std::map<std::string, mig::Remembered> gpus;  // By UUID.
    Strings stopped_units;
    std::string rebooted_for;

    static void Fields(auto& self, auto field) {
      field("gpus", self.gpus);
      field("stoppedUnits", self.stopped_units);
      field("rebootedFor", self.rebooted_for);
    }
    bool operator==(const Record&) const = default;
  };
  struct Change {
    gpu::Device device;
    gpu::MigLayout wanted;
    gpu::MigLayout fallback;
    bool after_reload = false;  // No client can have had the GPU yet, so it needs no grant.
  };
  // A change that is not tried again until the label, its entries or the driver are others.
  struct Refusal {
    std::string key;
    Finding finding;
    bool needs_reboot = false;
  };
  struct Hindrance {
    Strings users;
    std::string error;
    Retry retry{.backoff = {10s, 10min}};
  };

  std::vector<Change> FindChanges(Facts& facts, const api::GpuNodeSpec& spec);
  // Reports those that are busy, and returns the others.
  std::vector<Change> FreeAmong(const std::vector<Change>& changes, Facts& facts, const api::MigSpec& spec);
  Result<> Carry(const std::vector<Change>& changes, const Facts& facts, const api::MigSpec& spec);
  [[nodiscard]] gpu::Partitioned Apply(const Facts& facts, const std::string& address,
                                       const gpu::MigLayout& layout) const;
  void Refuse(const Change& change, const gpu::Partitioned& result, const Facts& facts, const api::MigSpec& spec);
  void SeekReboot(Facts& facts, const api::GpuNodeSpec& spec);
  Result<> StopClients(const Strings& units);
  Result<> StartClients();
  Result<> Save();

  const host::Host host_;
  GpuChecks& checks_;
  const std::function<void()> let_go_;
  Record record_;
  Record saved_;
  std::optional<Refusal> refusal_;
  std::map<std::string, Hindrance> hindrances_;  // By address.
  bool rebooting_ = false;
};

}  // namespace greenlight::node
