#pragma once

#include "node/monitor.h"

namespace greenlight::node {

// Keeps the node's health ledger, on the host too, and tests or resets the GPUs that are out.
class HealthKeeper {
 public:
  HealthKeeper(host::Host host, GpuChecks& checks);

  // Before the inventory is read. Sets `hung`.
  void Prepare(Facts& facts, const api::HealthSpec& spec, const Monitor::News& news);
  // After it. Sets `health`.
  void Judge(Facts& facts, const api::HealthSpec& spec, const Monitor::News& news);

 private:
  void PrepareRetest(Facts& facts, const api::HealthSpec& spec, health::Card& card);

  const host::Host host_;
  GpuChecks& checks_;
  health::Ledger ledger_;
  health::Ledger saved_;
  Strings retested_;
};

}  // namespace greenlight::node
