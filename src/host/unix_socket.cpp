#include "host/unix_socket.h"

#include <sys/socket.h>
#include <sys/un.h>

#include "base/file.h"

namespace greenlight::host {

Result<pid_t> ListenerOf(const Host& host, std::string_view socket_path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  const std::string path = host.Locate(socket_path);
  if (path.size() >= sizeof address.sun_path) return Fail(ErrorKind::kInvalid, "{} is too long for a socket", path);
  path.copy(address.sun_path, path.size());

  const Fd connection(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  ucred peer{};
  socklen_t size = sizeof peer;
  if (connect(connection.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) {
    return FailErrno("connect to", socket_path);
  }
  return peer.pid;
}

}  // namespace greenlight::host
