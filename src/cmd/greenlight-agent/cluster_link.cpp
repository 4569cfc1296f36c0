#include "cmd/greenlight-agent/cluster_link.h"

#include "api/names.h"
#include "base/log.h"
#include "host/records.h"

namespace greenlight {
using host::kSpecRecord;

ClusterLink::ClusterLink(kube::Client& client, host::Host host, std::string node, std::function<void()> on_new_spec)
    : client_(client),
      host_(std::move(host)),
      node_(std::move(node)),
      on_new_spec_(std::move(on_new_spec)),
      informer_(client, api::GpuNodes(), {.selector = {.fields = "metadata.name=" + node_}}, api::ReadGpuNode,
                [this](const std::string& /*name*/, const api::GpuNode& object) { Changed(object); }) {
  if (const Result<Json> saved = host::ReadRecord(host_, kSpecRecord)) {
    spec_ = api::ReadSpec(*saved);
  } else {
    LogInfo("waiting for the GPUNode {}, since there is no spec from before: {}", node_, saved.error().message);
  }
  informer_.Start();
  publisher_ = std::jthread([this](const std::stop_token& stop) {
    queue_.Work([this](const std::string& /*key*/) { return Publish(); }, stop);
  });
}

std::optional<api::GpuNodeSpec> ClusterLink::Spec() {
  const std::scoped_lock lock(mutex_);
  return spec_;
}

void ClusterLink::Report(api::GpuNodeStatus status) {
  const std::scoped_lock lock(mutex_);
  status_ = std::move(status);
  queue_.Add("status");
}

void ClusterLink::Changed(const api::GpuNode& object) {
  queue_.Add("status");
  const std::scoped_lock lock(mutex_);
  if (std::exchange(spec_, object.spec) == object.spec) return;
  api::GpuNodeSpec lasting = object.spec;
  lasting.grants = {};  // A grant holds now; after a restart it may be another node's turn.
  if (const Result<> saved = host::WriteRecord(host_, kSpecRecord, api::WriteSpec(lasting)); !saved) {
    LogWarning("{}", saved.error().message);
  }
  on_new_spec_();
}

Result<> ClusterLink::Publish() {
  std::optional<api::GpuNodeStatus> status = [this] {
    const std::scoped_lock lock(mutex_);
    return status_;
  }();
  const auto live = informer_.Get(node_);
  if (!status || !live) return {};
  api::Stamp(status->conditions, live->status.conditions, FormatTime(WallClock::now()));
  if (*status == live->status) return {};

  // The whole of it is ours, so it is replaced, not merged.
  Json patch;
  Append(patch, JsonObject{{"op", "add"}, {"path", "/status"}, {"value", api::WriteStatus(*status)}});
  informer_.Wrote(TRY(client_.Patch(api::GpuNodes(), node_, kube::PatchType::kJson, patch, {.subresource = "status"})));
  return {};
}

}  // namespace greenlight
