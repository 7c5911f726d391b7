#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>

#include "coordinator/farm/decisions.h"
#include "coordinator/farm/effects.h"
#include "coordinator/farm/roster.h"

namespace adit {

// Who is connected at the other coordinators of the farm.
struct PeerPresence {
  using Instances = std::unordered_map<std::uint64_t, std::uint64_t>;  // keyed by the hash of the worker's name
  static std::uint64_t HashOf(const std::string& worker) { return std::hash<std::string>()(worker); }

  bool has_peers = false;
  std::size_t peers_in_touch = 0;
  Instances workers;
};

// Answers which workers are expected, and which of them are missed. One that has mined is enrolled by a decision, so
// that every coordinator expects it until it is retired.
class Attendance {
 public:
  static constexpr Seconds kLostTime = 10s;
  // Workers get this long to connect after a start, or after the loss of a peer, before they count as lost.
  static constexpr Seconds kGatheringTime = 60s;
  // A retirement is kept this long, so that a peer that has been down cannot bring the worker back.
  static constexpr Seconds kRetirementKept = 400 * kDay;

  Attendance(FarmEffects& effects, Roster& roster, Decisions& decisions)
      : effects_(effects), roster_(roster), decisions_(decisions), gathering_since_(effects.Now()) {}

  void Review(Worker& worker, Instant now);  // Decides whether it is at a peer, lost or back.
  void Enrol(Worker& worker, Instant now);   // Enrols it once it has mined, and again when its enrolment changes.
  void Sweep(Instant now);
  void SetPresence(PeerPresence presence, Instant now);
  bool IsAtPeer(const std::string& worker) const;

  StatusOr<v1::RetireReply> Retire(const std::string& pattern, Instant now);
  // Applies an enrolment from the journal or a peer. Returns the worker that is now expected, or null.
  Worker* Follow(const v1::Decision& decision, Instant now);

 private:
  Status Decide(const std::string& name, std::string enrolment, Instant now);
  void Dismiss(Worker& worker, Instant now);

  FarmEffects& effects_;
  Roster& roster_;
  Decisions& decisions_;
  PeerPresence presence_;
  Instant gathering_since_;
  Instant pruned_at_;
};

}  // namespace adit
