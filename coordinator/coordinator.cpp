#include "coordinator/coordinator.h"

#include <spdlog/spdlog.h>

#include "common/version.h"
#include "coordinator/metrics.h"
#include "io/curl_network.h"
#include "io/probes.h"

namespace adit {

StatusOr<std::unique_ptr<Coordinator>> Coordinator::Start(EventLoop& loop, const CoordinatorSettings& settings) {
  auto self = std::make_unique<Coordinator>(loop, settings.max_share_rate);
  Failover::Listener& listener = *self;
  ADIT_ASSIGN(self->failover_, Failover::Create(settings.upstream, RealNetwork(loop), SystemRandom, listener));
  ADIT_TRY(self->Serve(settings));
  return self;
}

Coordinator::Coordinator(EventLoop& loop, double max_share_rate)
    : loop_(loop), farm_(*this, SystemRandom(), max_share_rate) {}

Status Coordinator::Serve(const CoordinatorSettings& settings) {
  const RpcServer::Handlers handlers = {
      .on_open = [this](StreamId stream, std::string address) { farm_.OnOpen(stream, std::move(address), Now()); },
      .on_message = [this](StreamId stream, const auto& message) { farm_.OnMessage(stream, message, Now()); },
      .on_close = [this](StreamId stream) { farm_.OnClose(stream, Now()); },
      .status = [this] { return Snapshot(); }};
  const Probes probes = {.not_ready = [this] { return farm_.has_job() ? "" : "no pool gives a job"; },
                         .metrics = [this] { return std::bind_front(RenderMetrics, Snapshot()); }};
  ADIT_ASSIGN(rpc_, RpcServer::Start(loop_, settings.listen, handlers));
  ADIT_ASSIGN(http_, HttpServer::Start(settings.http, "--http", ProbeRoutes(loop_, probes)));
  spdlog::info("coordinator on {}, with metrics at http://{}/metrics", rpc_->address().ToString(),
               http_->address().ToString());

  ticks_ = {loop_.After(0s, [this] { failover_->Tick(); }), loop_.Every(100ms, [this] { failover_->Tick(); }),
            loop_.Every(1s, [this] { farm_.Tick(Now()); })};
  return OkStatus();
}

void Coordinator::Check(Share share) {
  loop_.InBackground([this, share = std::move(share)]() -> Task {
    return [this, checked = Rehash(share)] { farm_.OnChecked(checked); };
  });
}

Address Coordinator::local_address() const {
  Address address = rpc_->address();
  if (address.host == "0.0.0.0" || address.host == "::") address.host = "127.0.0.1";
  return address;
}

v1::FarmStatus Coordinator::Snapshot() const {
  v1::FarmStatus status = farm_.Snapshot(Now());
  failover_->Describe(status);
  status.set_version(std::string(kVersion));
  status.set_uptime_seconds((Now() - started_at_).count());
  return status;
}

v1::FarmStatus Coordinator::Finish() {
  failover_->EndAll();
  return Snapshot();
}

}  // namespace adit
