#pragma once

#include <memory>

#include "adit/v1/control.pb.h"
#include "common/address.h"
#include "coordinator/farm/farm.h"
#include "coordinator/rpc/server.h"
#include "coordinator/upstream/failover.h"
#include "io/event_loop.h"
#include "io/http_server.h"

namespace adit {

struct CoordinatorSettings {
  UpstreamSettings upstream;
  Address listen{"127.0.0.1", 0};
  Address http{"127.0.0.1", 0};
  double max_share_rate = 200;  // a second, for the whole farm
};

// Wires the two cores, Farm and Failover, to each other and to the world. Destroy it only once the loop has ended.
class Coordinator final : Farm::Effects, Failover::Listener {
 public:
  static StatusOr<std::unique_ptr<Coordinator>> Start(EventLoop& loop, const CoordinatorSettings& settings);
  Coordinator(EventLoop& loop, double max_share_rate);

  Address local_address() const;  // at which this host reaches it
  v1::FarmStatus Snapshot() const;
  // Once the loop has ended: the shares that are still unanswered count as unknown.
  v1::FarmStatus Finish();

 private:
  void Send(StreamId stream, const v1::CoordinatorMessage& message) override { rpc_->Send(stream, message); }
  void Disconnect(StreamId stream, const Status& why) override { rpc_->Close(stream, why); }
  void Check(Share share) override;
  void Submit(const Share& share) override { failover_->Submit(share); }

  Instant Now() const override { return adit::Now(); }
  void OnJob(const Job& job) override { farm_.OnJob(job, Now()); }
  void OnJobsVoid(SessionId session) override { farm_.OnJobsVoid(session, Now()); }
  void OnOutcome(const Share& share, Outcome outcome) override { farm_.OnOutcome(share, outcome); }

  Status Serve(const CoordinatorSettings& settings);

  EventLoop& loop_;
  const Instant started_at_ = adit::Now();
  Farm farm_;
  std::unique_ptr<Failover> failover_;
  std::unique_ptr<RpcServer> rpc_;
  std::unique_ptr<HttpServer> http_;
  std::vector<Subscription> ticks_;
};

}  // namespace adit
