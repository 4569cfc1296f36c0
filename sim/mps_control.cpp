// The simulated nvidia-cuda-mps-control. With -d it becomes the daemon; else it passes standard input to that.
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/log.h"
#include "base/process.h"
#include "host/host.h"

namespace greenlight {
namespace {

std::string InPipeFolder(std::string_view name) {
  const std::string folder = GetEnv("CUDA_MPS_PIPE_DIRECTORY");
  return JoinPath(folder.empty() ? "/tmp/nvidia-mps" : folder, name);
}

// `join` is bind or connect.
Fd ControlSocket(int (*join)(int, const sockaddr*, socklen_t)) {
  sockaddr_un address{.sun_family = AF_UNIX};
  InPipeFolder("control").copy(address.sun_path, sizeof address.sun_path - 1);
  Fd fd(socket(AF_UNIX, SOCK_STREAM, 0));
  return join(fd.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) == 0 ? std::move(fd) : Fd();
}

// set_NAME [DEVICE] VALUE and get_NAME [DEVICE].
std::string Obey(Strings words, StringMap& settings) {
  const bool sets = words[0].starts_with("set_default_") && words.size() > 1;
  if (!sets && !words[0].starts_with("get_default_")) return "Invalid command\n";
  const std::string value = words.back();
  if (sets) words.pop_back();
  std::string& setting = settings[Join(words, " ").substr(4)];
  if (sets) setting = words[0].ends_with("percentage") ? value + ".0" : value;
  return setting + "\n";
}

Result<> BeDaemon() {
  if (ControlSocket(connect)) return Fail(ErrorKind::kConflict, "An instance of this daemon is already running");
  unlink(InPipeFolder("control").c_str());
  const Fd listener = ControlSocket(bind);
  if (!listener || listen(listener.get(), 8) != 0 || chmod(InPipeFolder("control").c_str(), 0666) != 0 ||
      daemon(0, /*noclose=*/1) != 0) {
    return FailErrno("listen on", InPipeFolder("control"));
  }
  TRY(host::Host("/").WriteFile(InPipeFolder("nvidia-cuda-mps-control.pid"), std::to_string(getpid())));
  StringMap settings = {{"default_active_thread_percentage", "100.0"}};
  while (true) {
    const Fd client(accept(listener.get(), nullptr, nullptr));
    for (const std::string& line : Split(ReadAll(client.get(), "a client").value_or(""), "\n")) {
      if (line == "quit") return host::Host("/").Remove(InPipeFolder("control"));
      std::ignore = WriteAll(client.get(), Obey(Split(line, " "), settings));
    }
  }
}

Result<> BeClient() {
  const Fd daemon = ControlSocket(connect);
  if (!daemon) return Fail(ErrorKind::kUnavailable, "Cannot find MPS control daemon process");
  TRY(WriteAll(daemon.get(), TRY(ReadAll(STDIN_FILENO, "standard input"))));
  shutdown(daemon.get(), SHUT_WR);
  Print(TRY(ReadAll(daemon.get(), "the daemon")));
  return {};
}

}  // namespace
}  // namespace greenlight

int main(int argc, char** argv) {
  const bool as_daemon = argc == 2 && std::string_view(argv[1]) == "-d";
  return greenlight::ExitStatus(as_daemon ? greenlight::BeDaemon() : greenlight::BeClient());
}
