#include "runtime/transaction.h"

#include "tests/support/fixture.h"

namespace greenlight::runtime {
namespace {

using api::Injection;

constexpr char kPath[] = "/etc/containerd/config.toml";
constexpr char kOriginal[] = "version = 2 # mine\r\n";

Live Stock() { return {.version = "1.7.24", .handlers = {{"runc", ""}}, .default_handler = "runc", .has_cdi = true}; }

Live Configured() {
  Live live = Stock();
  live.handlers["nvidia"] = "/usr/bin/nvidia-container-runtime";
  live.cdi_enabled = true;
  return live;
}

Observation Seen(const host::Host& host, Result<Live> live, std::string socket = "/run/containerd/containerd.sock") {
  return {"containerd", std::move(socket), 1, kPath, ReadConfigFiles(host, kPath), std::move(live)};
}

// Answers each restart from a script, and notes what the file held at that moment.
class ScriptedDaemon : public Daemon {
 public:
  ScriptedDaemon(const host::Host& host, std::vector<Result<Live>> script) : host_(host), script_(std::move(script)) {}

  Result<> CheckConfig(const std::string& path) override {
    if (rejects_edit && path != kPath) return Fail(ErrorKind::kOther, "unknown key");
    return {};
  }

  Result<Live> Restart() override {
    loaded.push_back(host_.ReadFile(kPath).value_or("(none)"));
    return script_.at(loaded.size() - 1);  // Throws past the end, which stands for a crash of the agent.
  }

  bool rejects_edit = false;
  Strings loaded;

 private:
  const host::Host& host_;
  std::vector<Result<Live>> script_;
};

class Runtime : public testing::Test {
 protected:
  Runtime() { host_.Put(kPath, kOriginal); }
  Plan PlanFor(Result<Live> live, const api::RuntimeSettings& settings = {}) {
    return PlanForLiveRuntime(Seen(host_, std::move(live)), settings, ReadHistory(host_));
  }
  Change Next() { return Must(PlanFor(Stock()).change); }

  FixtureHost host_;
  const Result<Live> down_ = Fail(ErrorKind::kUnavailable, "connection refused");
};

TEST_F(Runtime, ThePlanFollowsWhatIsLive) {
  Live without_cdi = Stock();
  without_cdi.has_cdi = false;
  Live without_handler = Stock();
  without_handler.cdi_enabled = true;
  const std::tuple<const char*, Plan, Injection, bool> cases[] = {
      {"stock 1.7", PlanFor(Stock()), Injection::kNone, true},
      {"1.6", PlanFor(without_cdi), Injection::kMounts, true},
      {"2.x", PlanFor(without_handler), Injection::kCdi, true},
      {"done already", PlanFor(Configured()), Injection::kCdi, false},
      {"restarting", PlanFor(down_), Injection::kNone, false},
      {"no CRI v1", PlanFor(Fail(ErrorKind::kUnsupported, "")), Injection::kMounts, false},
      {"told to keep off", PlanFor(Stock(), {.manage = false}), Injection::kMounts, false},
      {"k3s", PlanRuntime(Seen(host_, Stock(), "/run/k3s/containerd/containerd.sock"), {}, {}), Injection::kMounts,
       false},
  };
  for (const auto& [when, plan, injection, changes] : cases) {
    EXPECT_EQ(plan.injection, injection) << when;
    EXPECT_EQ(plan.change.has_value(), changes) << when;
    EXPECT_TRUE(injection != Injection::kNone || !plan.findings.empty()) << when;
  }
}

TEST_F(Runtime, TheHandlerHandsOverToTheDefaultButNeverToItsOwnKind) {
  Live live = Configured();
  live.handlers["runc"] = "/opt/crun";
  live.default_handler = "nvidia";
  EXPECT_EQ(PlanFor(live).low_level_runtime, "/opt/crun");
}

TEST_F(Runtime, AConfirmedEditStays) {
  const Change change = Next();
  ScriptedDaemon daemon(host_, {Configured()});
  Must(Execute(host_, change, daemon));
  EXPECT_THAT(daemon.loaded, ElementsAre(change.edit.content));
  EXPECT_TRUE(ReadHistory(host_).any_succeeded);
  EXPECT_THAT(Must(host_.List("/etc/containerd")), ElementsAre("config.toml"));
}

TEST_F(Runtime, AnEditThatBreaksContainerdIsUndoneAndNotTriedAgainUntilTheFileChanges) {
  const Change change = Next();
  ScriptedDaemon daemon(host_, {down_, Stock()});
  Must(Execute(host_, change, daemon));
  EXPECT_THAT(daemon.loaded, ElementsAre(change.edit.content, kOriginal));
  const Plan after = PlanFor(Stock());
  EXPECT_FALSE(after.change);
  EXPECT_EQ(after.injection, Injection::kMounts);
  EXPECT_EQ(after.findings.at(0).reason, "RuntimeConfigInvalid");
  host_.Put(kPath, "version = 2\n");
  EXPECT_TRUE(PlanFor(Stock()).change);
}

TEST_F(Runtime, AFileThatContainerdDoesNotReadIsRemovedAgain) {
  Must(host_.Remove(kPath));
  ScriptedDaemon daemon(host_, {Stock()});
  Must(Execute(host_, Next(), daemon));
  EXPECT_FALSE(host_.Exists(kPath));
  EXPECT_EQ(PlanFor(Stock()).findings.at(0).reason, "RuntimeConfigNotLoaded");
}

TEST_F(Runtime, AnEditThatFailsItsTrialRestartsNothing) {
  ScriptedDaemon daemon(host_, {});
  daemon.rejects_edit = true;
  Must(Execute(host_, Next(), daemon));
  EXPECT_EQ(host_.Get(kPath), kOriginal);
  EXPECT_THAT(PlanFor(Stock()).findings.at(0).evidence, ElementsAre("unknown key"));
}

TEST_F(Runtime, AnEditBySomeoneElseIsNotOverwritten) {
  const Change change = Next();
  host_.Put(kPath, "version = 2 # theirs\n");
  ScriptedDaemon daemon(host_, {});
  Must(Execute(host_, change, daemon));
  EXPECT_EQ(host_.Get(kPath), "version = 2 # theirs\n");
}

TEST_F(Runtime, TheOriginalSurvivesACrashAfterTheWrite) {
  ScriptedDaemon crashing(host_, {});
  EXPECT_THROW(Must(Execute(host_, Next(), crashing)), std::out_of_range);
  ASSERT_NE(host_.Get(kPath), kOriginal);
  ScriptedDaemon failing(host_, {down_, Stock()});
  Must(Execute(host_, Next(), failing));
  EXPECT_EQ(host_.Get(kPath), kOriginal);
}

}  // namespace
}  // namespace greenlight::runtime
