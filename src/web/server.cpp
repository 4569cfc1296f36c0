#include "web/server.h"

#include <microhttpd.h>

namespace greenlight::web {
namespace {

constexpr unsigned kMostConnections = 32;
constexpr unsigned kIdleSeconds = 10;
constexpr size_t kRoomForRequest = 16'384;

using Body = std::shared_ptr<const std::string>;

}  // namespace

struct Server::Callbacks {
  static MHD_Result Answer(void* self, MHD_Connection* connection, const char* path, const char* method,
                           const char* /*version*/, const char* /*upload*/, size_t* /*upload_size*/, void** /*state*/) {
    const bool reads = method == std::string_view("GET") || method == std::string_view("HEAD");
    const Page page = reads ? static_cast<Server*>(self)->handler_(path) : Page::Of("only GET is served\n", 405);
    MHD_Response* response = MHD_create_response_from_buffer_with_free_callback_cls(
        page.body->size(), const_cast<char*>(page.body->data()), [](void* held) { delete static_cast<Body*>(held); },
        new Body(page.body));
    MHD_add_response_header(response, "Content-Type", page.type);
    const MHD_Result queued = MHD_queue_response(connection, page.status, response);
    MHD_destroy_response(response);
    return queued;
  }

  static void Track(void* self, MHD_Connection* connection, void** /*state*/, MHD_ConnectionNotificationCode event) {
    std::list<int>& sockets = static_cast<Server*>(self)->sockets_;
    const int socket = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    sockets.remove(socket);
    if (event == MHD_CONNECTION_NOTIFY_STARTED) sockets.push_back(socket);
    if (sockets.size() <= kMostConnections) return;
    shutdown(sockets.front(), SHUT_RDWR);
    sockets.pop_front();
  }
};

Result<std::unique_ptr<Server>> Server::Start(int port, Handler handler) {
  std::unique_ptr<Server> server(new Server(std::move(handler)));
  for (const unsigned family : {unsigned{MHD_USE_DUAL_STACK}, 0U}) {
    server->daemon_ =
        MHD_start_daemon(MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC | family, port, nullptr, nullptr, Callbacks::Answer,
                         server.get(), MHD_OPTION_NOTIFY_CONNECTION, Callbacks::Track, server.get(),
                         MHD_OPTION_CONNECTION_LIMIT, 2 * kMostConnections, MHD_OPTION_CONNECTION_TIMEOUT, kIdleSeconds,
                         MHD_OPTION_CONNECTION_MEMORY_LIMIT, kRoomForRequest, MHD_OPTION_END);
    if (server->daemon_ != nullptr) return server;
  }
  return FailErrno("listen on", Format("port {}", port));
}

Server::~Server() {
  if (daemon_ != nullptr) MHD_stop_daemon(daemon_);
}

int Server::port() const { return MHD_get_daemon_info(daemon_, MHD_DAEMON_INFO_BIND_PORT)->port; }

}  // namespace greenlight::web
