// Tells a card that loses hits from one that is unlucky. docs/cards.md has the calculation.
#pragma once

#include <cstdint>
#include <string>

#include "coordinator/farm/meters.h"

namespace adit {

inline constexpr double kLeastProofRate = 16;  // a second, for each device, unless hashes are costly to check

// Page's cumulative sum, for counts that should be Poisson: the evidence that they come at only `ratio` of their due.
class Shortfall {
 public:
  static constexpr double kAlarm = 32;  // chance reaches this less than once in e^32 counts

  explicit Shortfall(double ratio, double alarm = kAlarm) : ratio_(ratio), alarm_(alarm) {}

  // Until the alarm, on average, for counts that are due at this rate a second and do come at only `ratio` of it.
  static Seconds MeanTime(double ratio, double rate);

  void Add(double due, double came);
  bool is_raised() const { return raised_; }                          // from the alarm until all the evidence has faded
  double missing() const { return due_ > 0 ? 1 - came_ / due_ : 0; }  // the part, since evidence began to mount

 private:
  double ratio_;
  double alarm_;
  double evidence_ = 0;
  double due_ = 0;
  double came_ = 0;
  bool raised_ = false;
};

class Judge {
 public:
  static constexpr double kSlight = 0.9;  // the parts of its hits that a card is tested for
  static constexpr double kSevere = 0.5;

  struct Bits {
    std::uint32_t proof = 0;
    std::uint32_t audit = 0;
  };

  void CountAudit() { ++audits_; }
  // `hardest` are of the leases that the stint may have been on; none if those are not known.
  void Weigh(const Stint& stint, std::optional<Bits> hardest);

  // For the operator; empty if there is none. A card under suspicion still earns more than it would in quarantine.
  std::string Suspicion() const;
  std::string Offence() const;

 private:
  Shortfall slight_{kSlight};
  Shortfall severe_{kSevere};
  Shortfall audited_{kSevere};
  double audits_ = 0;
  double excess_wrong_hits_ = 0;
};

}  // namespace adit
