#include "transaction/execute.h"

#include "tests/support/fixture.h"

namespace greenlight::transaction {
namespace {

constexpr char kPath[] = "/etc/containerd/config.toml";
constexpr char kOriginal[] = "version = 2 # mine\r\n";
constexpr char kEdited[] = "version = 2 # mine\r\nnvidia\r\n";

struct Killed {};

// A runtime that loads whatever the file holds when it is restarted.
class ModelDaemon : public Daemon {
 public:
  explicit ModelDaemon(const host::Host& host) : host_(host) {}

  Result<> CheckRestart() override {
    Step();
    if (unsafe) return Fail(ErrorKind::kDenied, "KillMode");
    return {};
  }
  Result<> CheckConfig(const std::string& path) override {
    Step();
    if (refuses_all || (refuses_edit && host_.ReadFile(path) == kEdited)) return Fail(ErrorKind::kOther, "unknown key");
    return {};
  }
  Result<cri::Live> Ask() override {
    Step();
    if (dies_of_edit && loaded == kEdited) return Fail(ErrorKind::kUnavailable, "connection refused");
    if (loaded == kEdited && !ignores_file) return cri::Live{.handlers = {{"nvidia", ""}}};
    return cri::Live();
  }
  Result<cri::Live> Load(const cri::Goal& /*goal*/) override {
    Step();
    loaded = host_.ReadFile(kPath).value_or("(none)");
    ++restarts;
    return Ask();
  }

  bool unsafe = false;
  bool refuses_edit = false;
  bool refuses_all = false;
  bool dies_of_edit = false;
  bool ignores_file = false;
  int steps_to_live = -1;
  std::string loaded = kOriginal;
  int restarts = 0;

 private:
  void Step() {
    if (steps_to_live-- == 0) throw Killed();
  }

  const host::Host& host_;
};

struct Node {
  explicit Node(const std::optional<std::string>& before = kOriginal) {
    if (before) host.Put(kPath, *before);
    const FileEdit edit{kPath, before, kEdited};
    Must(Submit(host, {"token", {edit}, edit, {cri::Runtime::kContainerd, "", Method::kSignal}, {"nvidia"}}, {}));
  }

  // As a new worker would: with nothing but the journal. The outcome is "" or a reason.
  std::string Work() {
    Must(Execute(host, ReadJournal(host).at(0), daemon));
    const Entry entry = ReadJournal(host).at(0);
    EXPECT_FALSE(entry.IsOpen());
    return entry.failure ? entry.failure->reason : "";
  }

  FixtureHost host;
  ModelDaemon daemon{host};
};

TEST(Transaction, AConfirmedEditStays) {
  Node node;
  EXPECT_EQ(node.Work(), "");
  EXPECT_EQ(node.daemon.loaded, kEdited);
  EXPECT_EQ(node.daemon.restarts, 1);
  EXPECT_THAT(Must(node.host.List("/etc/containerd")), ElementsAre("config.toml"));
}

TEST(Transaction, EndsTheSameWhereverItsProcessIsKilled) {
  for (const bool bad : {false, true}) {
    int kills = 0;
    for (int step = 0; step < 10; ++step) {
      SCOPED_TRACE(Format("bad edit: {}, killed at step {}", bad, step));
      Node node;
      node.daemon.dies_of_edit = bad;
      node.daemon.steps_to_live = step;
      try {
        node.Work();
      } catch (const Killed&) {
        ++kills;
      }
      node.daemon.steps_to_live = -1;
      EXPECT_EQ(node.Work(), bad ? "RuntimeConfigInvalid" : "");
      EXPECT_EQ(node.host.Get(kPath), bad ? kOriginal : kEdited);
      EXPECT_EQ(node.daemon.loaded, bad ? kOriginal : kEdited);
      EXPECT_THAT(Must(node.host.List("/etc/containerd")), ElementsAre("config.toml"));
      EXPECT_TRUE(bad || node.daemon.restarts == 1);
    }
    EXPECT_EQ(kills, bad ? 7 : 5);
  }
}

TEST(Transaction, AFileThatTheRuntimeDoesNotReadIsRemovedAgain) {
  Node node(std::nullopt);
  node.daemon.ignores_file = true;
  EXPECT_EQ(node.Work(), "RuntimeConfigNotLoaded");
  EXPECT_FALSE(node.host.Exists(kPath));
  EXPECT_EQ(node.daemon.loaded, "(none)");
}

TEST(Transaction, WhatFailsItsChecksRestartsNothing) {
  for (const auto& [fault, expected] : {std::pair(&ModelDaemon::refuses_edit, "RuntimeConfigInvalid"),
                                        std::pair(&ModelDaemon::unsafe, "RuntimeHandlerMissing")}) {
    Node node;
    node.daemon.*fault = true;
    EXPECT_EQ(node.Work(), expected);
    EXPECT_EQ(node.host.Get(kPath), kOriginal);
    EXPECT_EQ(node.daemon.restarts, 0);
  }
}

TEST(Transaction, ATrialThatRefusesThePresentFileTooProvesNothing) {
  Node node;
  node.daemon.refuses_all = true;
  EXPECT_EQ(node.Work(), "");
}

TEST(Transaction, AnEditBySomeoneElseIsNeitherOverwrittenNorUndone) {
  for (const int step : {0, 5}) {  // Before our write; while undoing it.
    Node node;
    node.daemon.dies_of_edit = true;
    node.daemon.steps_to_live = step;
    EXPECT_THROW(node.Work(), Killed);
    node.host.Put(kPath, "theirs");
    node.Work();
    EXPECT_EQ(node.host.Get(kPath), "theirs");
  }
}

TEST(Journal, StaysSmallAndKeepsItsFirstEntry) {
  const FixtureHost host;
  for (int i = 0; i < 50; ++i) Must(Submit(host, {.token = Format("t{}", i)}, WallTime() + 1min * i));
  const Journal journal = ReadJournal(host);
  EXPECT_LE(journal.size(), 20U);
  EXPECT_EQ(journal.front().change.token, "t0");
  EXPECT_EQ(journal.back().change.token, "t49");
}

TEST(Journal, HasOneWorkerAtATime) {
  const Node node;
  {
    const Fd held = Must(Lock(node.host));
    EXPECT_TRUE(FailedWith(Lock(node.host), ErrorKind::kConflict));
  }
  EXPECT_TRUE(Lock(node.host));
}

}  // namespace
}  // namespace greenlight::transaction
