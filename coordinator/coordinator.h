#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "coordinator/checker.h"
#include "coordinator/farm/farm.h"
#include "coordinator/journal/journal.h"
#include "coordinator/market/market.h"
#include "coordinator/operator_calls.h"
#include "coordinator/rpc/peer_link.h"
#include "coordinator/upstream/upstreams.h"
#include "coordinator/web/status_page.h"
#include "io/event_loop.h"
#include "io/http_server.h"
#include "monitoring/events.h"

namespace adit {

// All that a reload can change.
struct Plan {
  FarmSettings FarmWithSources() const;

  std::vector<UpstreamSettings> sources;
  FarmSettings farm;  // Its list of sources is ignored: FarmWithSources fills that in.
  MarketSettings market;
  Outline outline;
};

struct CoordinatorSettings {
  Plan plan;
  JournalSettings journal;
  Address listen{"127.0.0.1", 0};
  Address http{"127.0.0.1", 0};
  std::shared_ptr<Credentials> credentials;  // null for plain text
  std::vector<Address> peers;
  bool device_metrics = true;
  bool notifies = false;  // Whether `on_event` sends notifications to the operator.
  OnEvent on_event = [](const v1::Event& /*event*/) {};
};

// Wires the cores, Farm, Upstreams, Market and Peers, to the world. Destroy it only once the loop has ended.
class Coordinator final : FarmEffects, Failover::Listener {
 public:
  static constexpr std::size_t kEventsKept = 100;

  static StatusOr<std::unique_ptr<Coordinator>> Start(EventLoop& loop, const CoordinatorSettings& settings);
  Coordinator(EventLoop& loop, const CoordinatorSettings& settings, std::shared_ptr<Journal> journal);

  Address local_address() const { return rpc_->address().Local(); }  // The address to dial from this host.
  const Address& http_address() const { return http_->address(); }
  v1::FarmStatus Overview() const;  // without the workers
  v1::FarmStatus WholeStatus() const;
  OperatorCalls& calls() { return calls_; }  // Call these from other threads than the loop's.

  // Changes to this plan once each of its new or changed sources has given a job. If one fails, nothing changes.
  void Reload(const Plan& plan, const std::function<void(const Status&)>& done);
  void OnEvent(const v1::Event& event) override;

  Drain Draining();  // Stops the farm, and waits for the answers to its last shares.
  // Call this once the loop has ended. Shares that are still unanswered count as unknown.
  v1::FarmStatus Finish();

 private:
  Instant Now() const override { return adit::Now(); }
  double UnixTime() const override { return adit::UnixTime(); }
  Stall LastStall(Instant now) const override;
  void Send(StreamId stream, const v1::CoordinatorMessage& message) override { rpc_->Send(stream, message); }
  void Disconnect(StreamId stream, const Status& why) override { rpc_->Close(stream, why); }
  void Check(Share share) override;
  void WarmUp(const Job& job) override { caches_[job.source] = job.work->WarmUp(); }
  void Yield() override;
  void RecordSent(const Share& share) override { journal_->Sent(share); }
  void Record(const Receipt& receipt, Outcome outcome, std::string_view reason) override;
  void Account(const Usage& usage) override { journal_->Used(usage); }
  void RecordYield(const YieldRecord& record) override { journal_->Measured(record); }
  void RecordCurve(const CurveRecord& record) override { journal_->Measured(record); }
  void Keep(const Share& share, const std::function<void()>& kept) override;
  void OnSwitch(const v1::Switch& made) override { council_.OnSwitch(made, Now()); }
  void OnSwitchEnded(const std::string& source) override { council_.OnSwitchEnded(source); }

  Status Serve(const CoordinatorSettings& settings);
  void CallPeers(const std::vector<Address>& addresses);
  void OnWorkerMessage(StreamId stream, const v1::WorkerMessage& message);
  StatusOr<v1::RevokeReply> Revoke(const v1::RevokeRequest& request);
  void Tick();
  void SyncPrices();
  void SyncJournal();

  EventLoop& loop_;
  const adit::OnEvent on_event_;
  const Instant started_at_ = adit::Now();
  Instant ticked_at_ = started_at_;
  Stall last_stall_;
  std::string journal_problem_;
  std::deque<v1::Event> events_;

  const std::shared_ptr<Journal> journal_;
  Gate gate_;
  Upstreams upstreams_;
  Farm farm_;
  Market market_;
  Council council_{farm_, upstreams_, std::bind_front(&Gate::ShutOut, &gate_)};
  Peers peers_;
  LogRelay logs_;
  // By source, so that neither a flood of one's shares nor a cache that is being built for it holds up another.
  std::map<std::string, Checker> checkers_;
  std::map<std::string, std::shared_ptr<const void>> caches_;
  OperatorCalls calls_;
  std::unique_ptr<RpcServer> rpc_;
  std::deque<PeerLink> peer_links_;
  StatusPage page_{[this] { return calls_.FetchStatus(); }};
  std::unique_ptr<HttpServer> http_;
  Subscription ticks_;
  Subscription prices_;
  Subscription samples_;
  Subscription trims_;
};

}  // namespace adit
