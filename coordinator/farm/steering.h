#pragma once

#include "coordinator/farm/attendance.h"
#include "coordinator/farm/decisions.h"
#include "coordinator/farm/effects.h"
#include "coordinator/farm/roster.h"

namespace adit {

// Carries out the operator's pauses, moves and restarts. It checks each request, keeps pauses and moves among the
// Decisions, and applies them to the cards that they select.
class Steering {
 public:
  Steering(FarmEffects& effects, Roster& roster, const Attendance& attendance, Sources& sources, Standings& standings,
           Decisions& decisions)
      : effects_(effects),
        roster_(roster),
        attendance_(attendance),
        sources_(sources),
        standings_(standings),
        decisions_(decisions) {}

  // After Steer or Move, call Apply on each worker. Steer and Restart return the number of cards. Restart reaches only
  // the cards that are connected here, which may be none.
  StatusOr<std::uint32_t> Steer(const v1::SteerRequest& request, bool paused);
  StatusOr<v1::MoveReply> Move(const v1::MoveRequest& request);
  StatusOr<std::uint32_t> Restart(const v1::Selection& selection);

  void Apply(Worker& worker);
  // Takes the pauses that it brings from another coordinator.
  void TakeCarried(Worker& worker, const v1::Hello& hello);
  // If the card was resumed later than the decisions here pause it, makes that a decision too. It may have been resumed
  // by another coordinator, or under another name.
  void KeepResumption(const Worker& worker, const Card& card);
  // Ends the decisions that name a source or group that has been removed.
  void EndWhatIsGone(const std::vector<GroupSettings>& groups);

 private:
  using Selected = std::vector<std::pair<Worker*, Card*>>;
  StatusOr<Selected> Select(const v1::Decision& decision, bool may_match_nothing);

  FarmEffects& effects_;
  Roster& roster_;
  const Attendance& attendance_;
  Sources& sources_;
  Standings& standings_;
  Decisions& decisions_;
};

}  // namespace adit
