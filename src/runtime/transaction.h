#pragma once

#include "base/clock.h"
#include "runtime/plan.h"

namespace greenlight::runtime {

// What a transaction needs of the running containerd.
class Daemon {
 public:
  virtual ~Daemon() = default;

  // Whether its own binary can load that file.
  virtual Result<> CheckConfig(const std::string& path) = 0;
  // Ends the process, and returns what its successor has loaded.
  virtual Result<Live> Restart() = 0;
};

// The process behind a socket, which a supervisor such as systemd starts again when it ends.
class SupervisedDaemon : public Daemon {
 public:
  SupervisedDaemon(const host::Host& host, std::string socket) : host_(host), socket_(std::move(socket)) {}

  Result<> CheckConfig(const std::string& path) override;
  Result<Live> Restart() override;

 private:
  const host::Host& host_;
  std::string socket_;
};

// Checks, journals, writes, restarts and confirms. If containerd does not come back as wanted, the old bytes are put
// back and the failure goes into the History. An error means that the journal itself could not be kept.
Result<> Execute(const host::Host& host, const Change& change, Daemon& daemon);

History ReadHistory(const host::Host& host);

}  // namespace greenlight::runtime
