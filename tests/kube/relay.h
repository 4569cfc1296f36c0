#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <thread>

#include "base/file.h"

namespace greenlight::kube {

// A TCP server on loopback that gives each connection a thread.
class Listener {
 public:
  using Serve = std::function<void(const Fd& connection, const std::stop_token& stop)>;
  explicit Listener(Serve serve);

  [[nodiscard]] std::string Address() const { return Format("127.0.0.1:{}", port_); }

 private:
  Fd socket_;
  int port_ = 0;
  std::jthread thread_;
};

// The head of an HTTP request.
std::string ReadHead(const Fd& connection);

// An HTTP proxy to the lab's API server, and nowhere else, that can lose what it carries.
class Relay {
 public:
  explicit Relay(const std::string& server_url);

  [[nodiscard]] std::string Url() const { return "http://" + listener_.Address(); }
  [[nodiscard]] int connections() const { return connections_; }
  // The connections that exist stay open and carry nothing more, as after a pulled cable.
  void Silence() { silent_below_ = connections_ + 1; }
  void Refuse(bool refuse) { refusing_ = refuse; }

 private:
  void Carry(const Fd& client, const std::stop_token& stop);

  std::string host_;
  int port_;
  std::atomic<int> connections_ = 0;
  std::atomic<int> silent_below_ = 0;
  std::atomic<bool> refusing_ = false;
  Listener listener_;
};

}  // namespace greenlight::kube
