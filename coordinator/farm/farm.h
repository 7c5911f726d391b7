// The coordinator's core. Events and the time go in, effects come out, all on one thread; it has no socket or clock.
#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>

#include "adit/v1/control.pb.h"
#include "adit/v1/farm.pb.h"
#include "coordinator/farm/dispatcher.h"
#include "coordinator/farm/roster.h"
#include "coordinator/job.h"

namespace adit {

class Farm {
 public:
  static constexpr Seconds kHelloTime = 10s;
  static constexpr Seconds kSilenceTime = 5s;
  static constexpr std::size_t kMaxHitsInCheck = 1 << 16;  // for the whole farm

  // Only Submit may call back into the farm before it returns.
  class Effects {
   public:
    virtual ~Effects() = default;
    virtual void Send(StreamId stream, const v1::CoordinatorMessage& message) = 0;
    virtual void Disconnect(StreamId stream, const Status& why) = 0;  // no OnClose follows
    virtual void Check(Share share) = 0;                              // answer with OnChecked(Rehash(share))
    virtual void Submit(const Share& share) = 0;                      // answer with OnOutcome
  };

  // `run` is random, so that leases of another run of the coordinator are never taken for ours.
  Farm(Effects& effects, std::uint64_t run, double max_share_rate);

  // From the upstreams.
  void OnJob(Job job, Instant now);
  void OnJobsVoid(SessionId session, Instant now);
  void OnOutcome(const Share& share, Outcome outcome);

  // From the workers.
  void OnOpen(StreamId stream, std::string address, Instant now);
  void OnMessage(StreamId stream, const v1::WorkerMessage& message, Instant now);
  void OnClose(StreamId stream, Instant now);

  void OnChecked(const Share& share);
  void Tick(Instant now);  // about once a second

  bool has_job() const { return dispatcher_.current() != nullptr; }
  v1::FarmStatus Snapshot(Instant now) const;

 private:
  struct Stream {
    std::string address;
    Instant opened_at;
    WorkerRecord* worker = nullptr;  // from its hello on
  };

  Status Read(StreamId id, const v1::WorkerMessage& message, Instant now);
  Status Join(StreamId id, const v1::Hello& hello, Instant now);
  Status TakeHit(WorkerRecord& worker, const v1::Hit& hit);
  Status TakeReport(WorkerRecord& worker, const v1::Report& report, Instant now);
  void Drop(StreamId stream, const Status& why, Instant now);

  void Announce(Instant now);
  void Update(WorkerRecord& worker, bool announce, Instant now);
  void Acknowledge(const WorkerRecord& worker);
  DeviceState StateOf(const WorkerRecord& worker, const DeviceRecord& device, Instant now) const;
  DeviceRecord* FinderOf(const Share& share);

  Effects& effects_;
  Dispatcher dispatcher_;
  Roster roster_;
  std::unordered_map<StreamId, Stream> streams_;
  Tally shares_;
  std::size_t hits_in_check_ = 0;
  Instant job_came_at_;
  DelayHistogram job_switches_;
  bool warned_of_hardening_ = false;
};

}  // namespace adit
