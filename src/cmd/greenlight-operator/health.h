#pragma once

#include <functional>
#include <memory>
#include <thread>

#include "base/result.h"

namespace httplib {
class Server;
}

namespace greenlight {

// Serves /healthz, which answers while the process does, and /readyz.
class HealthServer {
 public:
  HealthServer();
  ~HealthServer();

  Result<> Start(int port, std::function<Result<>()> readiness);

 private:
  std::unique_ptr<httplib::Server> server_;
  std::jthread thread_;
};

}  // namespace greenlight
