#include "cmd/greenlight-operator/health.h"

#include <httplib.h>

namespace greenlight {

HealthServer::HealthServer() : server_(std::make_unique<httplib::Server>()) {}

HealthServer::~HealthServer() { server_->stop(); }

Result<> HealthServer::Start(int port, std::function<Result<>()> readiness) {
  server_->new_task_queue = [] { return new httplib::ThreadPool(2); };
  server_->set_keep_alive_max_count(1).set_payload_max_length(0);
  server_->Get("/healthz", [](const httplib::Request& /*request*/, httplib::Response& response) {
    response.set_content("ok\n", "text/plain");
  });
  server_->Get("/readyz",
               [readiness = std::move(readiness)](const httplib::Request& /*request*/, httplib::Response& response) {
                 const Result<> ready = readiness();
                 response.status = ready ? 200 : 503;
                 response.set_content(ready ? "ok\n" : ready.error().message + "\n", "text/plain");
               });
  if (!server_->bind_to_port("::", port) && !server_->bind_to_port("0.0.0.0", port)) {
    return FailErrno("listen on", Format("port {}", port));
  }
  thread_ = std::jthread([this] { server_->listen_after_bind(); });
  while (!server_->is_running()) std::this_thread::yield();  // Before that, stop() would do nothing.
  return {};
}

}  // namespace greenlight
