#include "web/server.h"

#include <netinet/in.h>
#include <sys/socket.h>

#include "tests/support/fixture.h"

namespace greenlight::web {
namespace {

Fd SendTo(const Server& server, std::string_view request) {
  Fd fd(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const sockaddr_in address{
      .sin_family = AF_INET, .sin_port = htons(server.port()), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  if (connect(fd.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0)
    send(fd.get(), request.data(), request.size(), MSG_NOSIGNAL);
  return fd;
}

std::string Ask(const Server& server, std::string_view request) {
  return ReadAll(SendTo(server, request).get(), "it").value_or("");
}

TEST(Server, AnswersPastClientsThatStallOrSendTooMuch) {
  const auto server = Must(Server::Start(
      0, [](std::string_view path) { return Page::Of(path == "/big" ? std::string(8'000'000, 'x') : "fine"); }));
  std::vector<Fd> stalled;
  stalled.reserve(200);
  for (int i = 0; i < 200; ++i)
    stalled.push_back(SendTo(*server, i % 20 == 0 ? "GET /big HTTP/1.0\r\n\r\n" : "GET / HTTP/1.1\r\nA: "));
  EXPECT_THAT(Ask(*server, "GET / HTTP/1.0\r\n\r\n"), testing::EndsWith("fine"));
  EXPECT_THAT(Ask(*server, "GET / HTTP/1.0\r\nA: " + std::string(100'000, 'a') + "\r\n\r\n"), Not(HasSubstr("fine")));
  EXPECT_THAT(Ask(*server, "POST / HTTP/1.0\r\nContent-Length: 99999999999\r\n\r\n"), HasSubstr(" 405 "));
  EXPECT_THAT(ErrorOf(Server::Start(server->port(), {})), HasSubstr("cannot listen on port"));
}

}  // namespace
}  // namespace greenlight::web
