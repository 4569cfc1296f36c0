#pragma once

#include <map>
#include <memory>
#include <optional>

#include "api/driver_settings.h"
#include "api/gpu_node.h"
#include "rollout/turns.h"

namespace greenlight::fleet {

struct DriverRecipe;

enum class HandoverNeed : std::uint8_t { kNone, kWanted, kUnderWay };

// What the last look at a node came to.
struct NodeVerdict {
  bool has_gpu = false;
  bool reporting = false;
  std::optional<Finding> blocker;
  std::shared_ptr<const DriverRecipe> recipe;  // Of its driver pod. Equal ones are the same object.
  Strings pools;
  bool driver_ready = false;
  std::optional<rollout::Member> upgrade;
  HandoverNeed handover = HandoverNeed::kNone;
  bool control_plane = false;
  Strings drivers;  // That it has, and that an upgrade may go back or on to.

  bool operator==(const NodeVerdict&) const = default;
};
using NodeVerdicts = std::map<std::string, NodeVerdict>;

// ClusterPolicy's status. It has upstream's fields only, so that it stays valid under upstream's CRD.
struct PolicyStatus {
  std::string state;
  std::string name_space;
  api::Conditions conditions;

  static void Fields(auto& self, auto field) {
    field("state", self.state);
    field("namespace", self.name_space);
    field("conditions", self.conditions);
  }
  bool operator==(const PolicyStatus&) const = default;
};

// Of bounded size, however many nodes fail.
PolicyStatus FleetStatus(const NodeVerdicts& verdicts);
// An NVIDIADriver's, which has the same fields.
PolicyStatus PoolStatus(const api::DriverPool& pool, bool pools_in_use, const NodeVerdicts& verdicts);
PolicyStatus FailedStatus(std::string_view message);
PolicyStatus LoserStatus(std::string_view winner);
void AddUpgradeProgress(PolicyStatus& status, const rollout::Turns& turns);
void AddIgnoredSettings(PolicyStatus& status, const Strings& ignored);

// The singleton rule: the oldest wins, then the lowest name.
bool Outranks(const Json& policy, const Json& other);

}  // namespace greenlight::fleet
