#include "coordinator/coordinator.h"

#include <absl/strings/match.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <ranges>
#include <thread>
#include <utility>

#include "common/version.h"
#include "coordinator/farm/keys.h"
#include "io/curl_network.h"
#include "io/heap.h"
#include "io/listen.h"
#include "io/probes.h"

namespace adit {
namespace {

std::size_t CheckThreads() { return std::clamp(std::thread::hardware_concurrency() / 2, 1U, 16U); }

std::vector<Peers::Link> LinksOf(const CoordinatorSettings& settings) {
  std::vector<Peers::Link> links;
  links.reserve(settings.peers.size());
  for (const Address& peer : settings.peers)
    links.push_back({peer.ToString(), settings.credentials || peer.IsLoopback()});
  return links;
}

}  // namespace

FarmSettings Plan::FarmWithSources() const {
  FarmSettings whole = farm;
  whole.sources.clear();
  for (const UpstreamSettings& each : sources) whole.sources.push_back(each.source);
  return whole;
}

StatusOr<std::unique_ptr<Coordinator>> Coordinator::Start(EventLoop& loop, const CoordinatorSettings& settings) {
  // The port is checked before the journal, so that a second coordinator on this host is told that the port is taken.
  ADIT_TRY(Listenable(settings.listen, "--listen").status());
  ADIT_ASSIGN(std::shared_ptr<Journal> journal, Journal::Open(settings.journal));
  auto self = std::make_unique<Coordinator>(loop, settings, std::move(journal));
  ADIT_TRY(self->upstreams_.Start(settings.plan.sources));
  self->SyncJournal();
  self->market_.Adopt(settings.plan.market);
  self->peers_.Adopt(settings.plan.outline);
  self->SyncPrices();
  ADIT_TRY(self->Serve(settings));
  return self;
}

Coordinator::Coordinator(EventLoop& loop, const CoordinatorSettings& settings, std::shared_ptr<Journal> journal)
    : loop_(loop),
      on_event_(settings.on_event),
      journal_(std::move(journal)),
      gate_(settings.credentials),
      upstreams_(RealNetwork(loop), SystemRandom, *this, farm_),
      farm_(*this, upstreams_, SystemRandom(), settings.plan.FarmWithSources(), CheckThreads()),
      market_(RealNetwork(loop), std::bind_front(&Coordinator::OnEvent, this)),
      peers_(council_, std::bind_front(&Coordinator::OnEvent, this), LinksOf(settings), settings.notifies, adit::Now()),
      calls_({.loop = loop,
              .farm = farm_,
              .upstreams = upstreams_,
              .market = market_,
              .journal = *journal_,
              .peers = peers_,
              .gate = gate_,
              .ask_log =
                  [this](StreamId stream, std::uint64_t after, LogRelay::Done done) {
                    if (const auto query = logs_.Ask(stream, after, std::move(done), Now())) rpc_->Send(stream, *query);
                  },
              .revoke = std::bind_front(&Coordinator::Revoke, this),
              .overview = [this] { return Overview(); },
              .sync_journal = [this] { SyncJournal(); },
              .device_metrics = settings.device_metrics}) {}

Status Coordinator::Serve(const CoordinatorSettings& settings) {
  // Any user of this host can call over loopback, so logins go that way only if the operator has set up peers.
  const auto answer_peer = [this, has_peers = !settings.peers.empty()](const v1::PeerNews& news,
                                                                       const Address& caller) {
    return peers_.Answer(news, {caller.host, gate_.credentials() || (has_peers && caller.IsLoopback())}, Now());
  };
  const RpcServer::Handlers handlers = {.on_open = std::bind_front(&Farm::OnOpen, &farm_),
                                        .on_message = std::bind_front(&Coordinator::OnWorkerMessage, this),
                                        .on_close = std::bind_front(&Farm::OnClose, &farm_),
                                        .on_probe = std::bind_front(&Farm::Probe, &farm_),
                                        .on_peer = answer_peer};
  const Probes probes = {.not_ready = [this] { return farm_.has_job() ? "" : "no pool gives a job"; },
                         .metrics = [this] { return calls_.Metrics(); },
                         .others = std::bind_front(&StatusPage::Answer, &page_)};
  ADIT_ASSIGN(rpc_, RpcServer::Start(loop_, settings.listen, gate_, handlers, calls_));
  ADIT_ASSIGN(http_, HttpServer::Start(settings.http, "--http", ProbeRoutes(loop_, probes)));
  spdlog::info("coordinator on {}, with its status page and metrics at http://{}/", rpc_->address().ToString(),
               http_->address().Local().ToString());
  ticks_ = loop_.Every(100ms, [this] { Tick(); });
  prices_ = loop_.Every(500ms, [this] { SyncPrices(); });
  samples_ = loop_.Every(History::kPeriod, [this] { page_.Record(Overview(), UnixTime()); });
  trims_ = KeepHeapTrimmed(loop_);
  loop_.Post([this, peers = settings.peers] { CallPeers(peers); });
  upstreams_.Tick();
  return OkStatus();
}

void Coordinator::CallPeers(const std::vector<Address>& addresses) {
  for (std::size_t link = 0; link < addresses.size(); ++link) {
    const auto on_reply = [this, link](const StatusOr<v1::PeerNews>& reply) {
      peers_.OnReply(link, reply, Now());
      if (peers_.IsDue(link)) peer_links_[link].Hurry();
      return !peers_.IsSelf(link);
    };
    const auto news = [this, link] { return peers_.Call(link, Now()); };
    peer_links_.emplace_back(loop_, addresses[link], gate_, Peers::kPeriod, PeerLink::Handlers{news, on_reply});
  }
}

void Coordinator::OnWorkerMessage(StreamId stream, const v1::WorkerMessage& message) {
  for (const v1::Log& log : message.logs()) logs_.OnAnswer(stream, log);
  farm_.OnMessage(stream, message);
}

StatusOr<v1::RevokeReply> Coordinator::Revoke(const v1::RevokeRequest& request) {
  if (!gate_.credentials()) return Failure("its links are in plain text, so no key opens them: give it --credentials");
  if (absl::EqualsIgnoreCase(request.key(), gate_.credentials()->identity()->grant.key)) {
    return Failure("that is its own key: first give it and its peers a new one from `adit init`");
  }
  ADIT_ASSIGN(const std::vector<std::string> keys, RevokeKeys(request, farm_.decisions(), *this));
  for (const std::string& key : keys) gate_.ShutOut(key);
  rpc_->DropRefusedLinks();  // The worker is disconnected at once, since the operator may retire it next.
  v1::RevokeReply reply;
  reply.set_keys(keys.size());
  return reply;
}

void Coordinator::Reload(const Plan& plan, const std::function<void(const Status&)>& done) {
  upstreams_.Reload(plan.sources, [this, farm = plan.FarmWithSources(), market = plan.market, outline = plan.outline,
                                   done](const StatusOr<Upstreams::Commit>& commit) {
    if (commit.ok()) {
      market_.Adopt(market);
      peers_.Adopt(outline);
      farm_.Adopt(farm, [&] {
        (*commit)();
        SyncPrices();
      });
      std::erase_if(caches_, [&](const auto& entry) { return std::ranges::count(farm.sources, entry.first) == 0; });
    }
    done(commit.status());
  });
}

// A gap of over 10 s between two ticks counts as a stall, since the workers have dropped their links by then.
Stall Coordinator::LastStall(Instant now) const {
  return now - ticked_at_ > 10s ? Stall{ticked_at_, now} : last_stall_;
}

void Coordinator::Tick() {
  const Instant now = Now();
  last_stall_ = LastStall(now);
  ticked_at_ = now;
  upstreams_.Tick();
  peers_.Tick(now);
  farm_.Tick();
  logs_.Tick(now);
  for (Checker& checker : checkers_ | std::views::values) checker.Wake();
  std::erase_if(checkers_, [this](const auto& entry) {
    return std::ranges::count(farm_.Look().settings.sources, entry.first) == 0 && entry.second.IsIdle();
  });
  SyncJournal();
  const std::string problem = journal_->problem();
  if (problem != journal_problem_) {
    journal_problem_ = problem;
    OnEvent(MakeEvent(problem.empty() ? "journal_back" : "journal_trouble", problem));
  }
}

void Coordinator::SyncPrices() {
  market_.Tick(Now());
  farm_.SetPrices(market_.PricesAt(MinuteOfWeek(absl::Now(), farm_.Look().settings.zone), Now()));
}

// Takes what earlier runs have left, which arrives late if the journal was unreadable at the start. Then passes new
// decisions to the journal and the peers.
void Coordinator::SyncJournal() {
  if (std::optional<records::Past> past = journal_->TakePast()) {
    for (const std::string& warning : past->warnings) spdlog::warn("{}", warning);
    farm_.RecallMeasures(past->yields, past->curves, past->ledgers);
    council_.Recall(std::move(past->decisions), past->totals);
    upstreams_.Resubmit(std::move(past->solutions));
    if (farm_.Look().Overview().paused()) spdlog::warn("the farm is still paused: `adit resume` starts it");
  }
  journal_->Remember(farm_.decisions().TakeChanges());
  for (std::size_t link = 0; link < peer_links_.size(); ++link) {
    if (peers_.IsDue(link)) peer_links_[link].Hurry();
  }
}

void Coordinator::Check(Share share) {
  const auto on_checked = [this](std::vector<Share> hits) {  // This runs on the checker's threads.
    loop_.Post([this, checked = std::move(hits)] {
      for (const Share& hit : checked) farm_.OnChecked(hit);
    });
  };
  static const std::size_t threads = CheckThreads();
  Checker& checker = checkers_.try_emplace(share.job->source, threads, on_checked).first->second;
  checker.Add(std::move(share));
}

void Coordinator::Yield() {
  loop_.Post([this] { farm_.Continue(); });
}

void Coordinator::Keep(const Share& share, const std::function<void()>& kept) {
  journal_->Sent(share, [&loop = loop_, kept] { loop.Post(kept); });
}

void Coordinator::Record(const Receipt& receipt, Outcome outcome, std::string_view reason) {
  journal_->Settled(receipt, outcome, reason);
}

void Coordinator::OnEvent(const v1::Event& event) {
  if (events_.size() == kEventsKept) events_.pop_front();
  events_.emplace_back(event).set_time(UnixTime());
  const bool is_at_every_peer = event.kind() == "worker_lost" || event.kind() == "worker_back";
  events_.back().set_peer_notifies(is_at_every_peer && peers_.DoesAnotherNotify(Now()));
  on_event_(events_.back());
}

v1::FarmStatus Coordinator::Overview() const {
  v1::FarmStatus status = farm_.Look().Overview();
  status.set_version(std::string(kVersion));
  status.set_uptime_seconds((Now() - started_at_).count());
  status.set_journal_problem(journal_problem_);
  for (const std::string& warning : rpc_->Warnings()) status.add_warnings(warning);
  market_.Describe(Now(), status);
  peers_.Describe(Now(), status);
  status.mutable_events()->Assign(events_.begin(), events_.end());
  return status;
}

v1::FarmStatus Coordinator::WholeStatus() const {
  v1::FarmStatus status = Overview();
  for (bool more = true; more;) more = farm_.Look().DescribeWorkers(status);
  return status;
}

Drain Coordinator::Draining() {
  return {.begin = [this] { farm_.Drain(); },
          .is_done = [this] { return farm_.IsDrained() && upstreams_.is_settled(); },
          .patience = 2s};
}

v1::FarmStatus Coordinator::Finish() {
  upstreams_.EndAll();
  farm_.CloseAccounts();
  SyncJournal();
  if (const std::string behind = journal_->Flush(); !behind.empty()) {
    spdlog::error("what the journal has yet to write is lost with this run, since {}", behind);
  }
  return Overview();
}

}  // namespace adit
