#pragma once

#include <thread>

#include "kube/client.h"
#include "tests/support/fixture.h"

namespace greenlight::kube {

inline bool Eventually(const std::function<bool()>& condition) {
  for (const auto deadline = Steady::now() + 2min; !condition(); std::this_thread::sleep_for(20ms)) {
    if (Steady::now() > deadline) return false;
  }
  return true;
}

// The lab's API server, and a namespace for the test.
class ApiServer : public testing::Test {
 protected:
  ApiServer() { Must(admin_.Create(Namespaces(), Namespaces().NewObject(maps_.name_space))); }

  // Never a cluster of the person who runs this.
  static Config LabConfig() {
    if (GetEnv("LAB").empty()) throw std::runtime_error("run these through ./dev e2e kube");
    return Must(LoadConfig());
  }

  Json Put(const std::string& name, const std::string& value = "1") {
    Json object = maps_.NewObject(name);
    Make(object, "data", "value") = value;
    return Must(admin_.Apply(maps_, object));
  }

  Config config_ = LabConfig();
  Client admin_{config_, "test"};
  Resource maps_ = ConfigMaps().In("t" + Fingerprint(FormatMicroTime(WallClock::now())));
};

}  // namespace greenlight::kube
