#include "kubelet/cri.h"

#include <cri.grpc.pb.h>

#include "kubelet/channel.h"

namespace greenlight::kubelet {

Result<RuntimeStatus> AskRuntime(const host::Host& host, std::string_view socket) {
  using Service = ::runtime::v1::RuntimeService;
  const auto version = TRY(Call<Service>(host, socket, &Service::Stub::Version, {}));
  ::runtime::v1::StatusQuestion question;
  question.set_verbose(true);
  const auto status = TRY(Call<Service>(host, socket, &Service::Stub::Status, question));

  RuntimeStatus result{.name = version.name(), .version = version.version()};
  for (const auto& handler : status.handlers()) result.handlers.push_back(handler.name());
  for (const auto& detail : status.details()) {
    if (detail.key() == "config") result.config = ParseJson(detail.value()).value_or(Json());
  }
  return result;
}

}  // namespace greenlight::kubelet
