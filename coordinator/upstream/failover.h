// Keeps the farm on the best pool that works. Like the farm's core, it is told the time and given the network.
#pragma once

#include <list>
#include <memory>
#include <string>
#include <vector>

#include "adit/v1/control.pb.h"
#include "coordinator/upstream/link.h"

namespace adit {

class Failover {
 public:
  static constexpr Seconds kFirstRetry = 250ms;
  static constexpr Seconds kProbation = 5s;  // for a better pool, unless the settings' `retry` is shorter
  static constexpr Seconds kLinger = 2s;     // for the last hits of a pool that was left
  static constexpr int kMaxRejectsInARow = 10;

  class Listener {
   public:
    virtual ~Listener() = default;
    virtual Instant Now() const = 0;
    virtual void OnJob(const Job& job) = 0;
    virtual void OnJobsVoid(SessionId session) = 0;
    virtual void OnOutcome(const Share& share, Outcome outcome) = 0;
  };

  // Checks the settings. Nothing is connected before the first Tick.
  static StatusOr<std::unique_ptr<Failover>> Create(UpstreamSettings settings, OpenNetwork open_network, Random random,
                                                    Listener& listener);

  void Submit(const Share& share);  // only ever to the session that issued its job
  void Tick();                      // about ten times a second
  void EndAll();
  void Describe(v1::FarmStatus& status) const;

 private:
  struct Candidate {
    const Pool& pool;
    const Protocol& protocol;
    std::string name;
    Backoff backoff;
    Link* link = nullptr;
    PoolMemory memory;

    std::string problem;  // empty until it fails, and again once it gives a job
    Instant failed_at;
    Seconds wait{};
    int rejects_in_a_row = 0;  // a share that it ignores is one
    Instant shunned_until;
  };
  struct Leaving {
    Link* link;
    Instant since;
  };

  Failover(UpstreamSettings settings, OpenNetwork open_network, Random random, Listener& listener);

  void Steer();
  std::vector<Candidate*> Ranking(Instant now);
  bool IsReady(const Candidate& candidate, Instant now) const;
  void Connect(Candidate& candidate);
  void MineOn(Candidate& candidate);
  void Leave(Candidate& candidate);

  void OnJob(Candidate& candidate, const Link& link);
  void OnFailure(Candidate& candidate, const Link& link, const std::string& problem);
  void OnOutcome(Candidate& candidate, const Share& share, Outcome outcome, std::string_view reason);

  UpstreamSettings settings_;
  const OpenNetwork open_network_;
  const Random random_;
  Listener& listener_;

  std::vector<Candidate> candidates_;
  Candidate* active_ = nullptr;
  std::list<Link> links_;  // those that have ended too, until the next Tick
  std::vector<Leaving> leaving_;
  SessionId last_session_ = 0;
};

}  // namespace adit
