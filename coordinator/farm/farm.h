#pragma once

#include <functional>
#include <optional>
#include <string>

#include "coordinator/farm/attendance.h"
#include "coordinator/farm/effects.h"
#include "coordinator/farm/snapshot.h"
#include "coordinator/farm/steering.h"
#include "coordinator/sinks.h"

namespace adit {

// The core that serves the workers. It has no socket, thread or clock: events go in, and effects come out. It passes
// each event to the part that owns it, and then updates the workers that it concerns.
//
//     Sources -> Placement -> Holds -> Dispatcher -> workers -> ShareIntake -> pools
//                     ^ Steering ^                       +-> Standings, Yields, Tuner, Accounts, Attendance
class Farm final : public JobSink {
 public:
  static constexpr std::size_t kCardsAtOnce = 256;  // A review of the whole farm yields after this many.

  // `run` is random, so that leases of another run of the coordinator are never taken for ours.
  Farm(FarmEffects& effects, ShareSink& pools, std::uint64_t run, FarmSettings settings, std::size_t check_threads = 1);
  Farm(const Farm&) = delete;
  Farm& operator=(const Farm&) = delete;

  // The pools call these.
  void OnJob(Job job) override;
  void OnJobsVoid(SessionId session) override;
  void OnSessionSpared(SessionId session) override;
  void OnOutcome(const Share& share, Outcome outcome, std::string_view reason) override;
  Demand DemandOf(const std::string& source) const override;
  double HashRateOf(const std::string& source) const override;

  // The workers' streams call these.
  void OnOpen(StreamId stream, std::string address, OwnKey key = {}) {
    roster_.Open(stream, std::move(address), std::move(key), effects_.Now());
  }
  void OnMessage(StreamId stream, const v1::WorkerMessage& message);
  void OnClose(StreamId stream);
  v1::ProbeReply Probe(const v1::ProbeRequest& request) const;

  // OnChecked and Continue answer the effects Check and Yield. Call Tick about ten times a second.
  void OnChecked(const Share& checked);
  void Continue();
  void Tick();

  void SetPrices(Prices prices);

  // The operator calls these. No card is served until `change_pools` has run, so none sees half of a reload.
  void Adopt(FarmSettings settings, const std::function<void()>& change_pools = [] {});
  StatusOr<v1::SteerReply> Steer(const v1::SteerRequest& request, bool paused);
  StatusOr<v1::MoveReply> Move(const v1::MoveRequest& request);
  StatusOr<std::uint32_t> Restart(const v1::Selection& selection);
  StatusOr<v1::RetireReply> Retire(const std::string& pattern) { return attendance_.Retire(pattern, effects_.Now()); }
  Snapshot Look() const;
  bool has_job() const { return sources_.has_job(); }

  // These include the decisions on pools and keys, which are made and carried out outside the farm.
  Decisions& decisions() { return decisions_; }
  bool Hear(const v1::Decision& decision);  // Takes a peer's decision. True if it is new here.
  void SetPresence(PeerPresence presence) { attendance_.SetPresence(std::move(presence), effects_.Now()); }

  void Recall(std::vector<v1::Decision> decisions, const TotalsBySource& totals);
  void RecallMeasures(const std::vector<YieldRecord>& yields, const std::vector<CurveRecord>& curves,
                      const RecentLedgers& ledgers);
  void CloseAccounts();
  void Drain();  // Hands out no more work, but still takes shares.
  bool IsDrained() const;

 private:
  Status Read(StreamId id, const v1::WorkerMessage& message, Instant now);
  Status Join(StreamId id, const v1::Hello& hello, Instant now);
  Status TakeReport(Worker& worker, const v1::Report& report, Instant now);
  void Drop(StreamId stream, const Status& why);
  void Sweep(Instant now);
  void Promote(Worker& twin, Instant now);
  void Follow(const v1::Decision& decision, Instant now);
  void ApplyPrices();
  bool ReviewSupply(Source& source, Instant now);
  void Announce(Source& source, bool may_move_cards);
  void ReviewAll();
  void Update(Worker& worker, Occasion occasion, Instant now);
  void SendNews(Worker& worker, Occasion occasion);

  FarmEffects& effects_;
  ShareSink& pools_;
  FarmSettings settings_;
  Prices prices_;
  Sources sources_;
  Roster roster_;
  Placement placement_{settings_, roster_};
  Yields yields_{effects_};
  Tuner tuner_{effects_, settings_};
  Decisions decisions_;
  Attendance attendance_{effects_, roster_, decisions_};
  Standings standings_{effects_, decisions_};
  Steering steering_{effects_, roster_, attendance_, sources_, standings_, decisions_};
  Holds holds_{settings_, placement_, roster_};
  Dispatcher dispatcher_;
  Accounts accounts_{effects_, sources_};
  ShareIntake intake_{effects_, pools_, dispatcher_.run(), sources_, accounts_};

  // Counts the changes of groups and decisions. A worker that is behind has them applied at its next update.
  std::uint64_t rules_version_ = 1;
  std::optional<std::string> review_after_;  // The last worker that the running review has updated.
  bool has_yielded_ = false;
  bool is_adopting_ = false;
  Instant swept_at_;
};

}  // namespace adit
