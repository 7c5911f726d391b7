#pragma once

#include <algorithm>
#include <cstddef>

#include "coordinator/farm/judge.h"
#include "coordinator/farm/settings.h"

namespace adit {

// What the farm can afford to re-hash in a second, since one hash costs a CPU from microseconds to milliseconds.
struct CheckBudget {
  static constexpr double kCoreForProofs = 0.0075;  // the part of a rig's core for each device; and up to twice that
  static constexpr double kThreadsForShares = 0.5;  // the part of the coordinator's threads
  static constexpr double kThreadsForAudits = 0.25;

  CheckBudget(const FarmSettings& settings, std::size_t threads, double hash_seconds)
      : checks(static_cast<double>(threads) / hash_seconds),
        proofs(std::min(kLeastProofRate, kCoreForProofs / hash_seconds)),
        shares(std::min(settings.max_share_rate, kThreadsForShares * checks)),
        audits(std::min(settings.audit_rate, kThreadsForAudits * checks)) {}

  double checks;  // with all threads busy
  double proofs;  // for each device: at least this, and less than twice this
  double shares;  // this and the next are for the whole farm
  double audits;
};

}  // namespace adit
