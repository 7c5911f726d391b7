// What each card gives on each algorithm, as far as the farm has seen it or can tell from cards of the same model.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "coordinator/farm/archive.h"
#include "coordinator/farm/effects.h"
#include "coordinator/farm/meters.h"

namespace adit {

class Source;
struct Card;
struct Worker;

struct Yield {
  static constexpr Seconds kKept = 7 * kDay;  // Clocks and drivers change, so after this it is measured again.

  bool IsFresh(Instant now) const { return hashes_per_second > 0 && now - measured_at < kKept; }

  double hashes_per_second = 0;
  double watts = 0;  // 0 without a sensor
  Seconds start{};   // How long the card takes to start, from idle or from another algorithm.
  Instant measured_at;
  double proven_part = 1;  // of the rate that it claims
};

// Averages what one card does on one algorithm, over its last hour or so of that.
class YieldMeter {
 public:
  static constexpr Seconds kLeastTime = 20s;
  static constexpr Seconds kMemory = 1h;

  void Add(const Stint& stint, std::optional<double> watts);
  // Whether it has run so long that one stall cannot decide the average.
  bool is_seasoned() const { return seconds_ >= Seconds(10min).count(); }
  bool is_ready() const { return seconds_ >= kLeastTime.count(); }
  double ProvenPart() const;                // It is 1 unless the proofs fall short of the claims by more than chance.
  bool RulesOut(double proven_part) const;  // Whether the proofs show that the true part is higher.
  double ClaimedRate() const;
  double Watts() const { return metered_seconds_ > 0 ? joules_ / metered_seconds_ : 0; }

 private:
  static constexpr double kZ = 4;

  double seconds_ = 0;
  double hashes_ = 0;
  double proofs_ = 0;
  double proven_hashes_ = 0;
  double metered_seconds_ = 0;
  double joules_ = 0;
};

// The yields of one model on one algorithm, from a few of its cards.
class ModelYield {
 public:
  static constexpr std::size_t kTrialCards = 3;  // With three, the median can pass over one odd card.
  static constexpr std::size_t kMaxSamples = 9;
  static constexpr Seconds kTrialKept = 1h;  // A trial that gives no result counts towards kTrialCards for this long.

  void Add(const std::string& card, const Yield& yield);
  const Yield& median() const { return median_; }
  bool BeginTrial(Instant now);  // false if enough cards have been tried, or are being
  void EndTrial();

 private:
  std::map<std::string, Yield> samples_;  // by card
  Yield median_;
  std::vector<Instant> trials_;  // when they began
};

// One card's view of all that is known. It is empty while no pay is known.
class CardYields {
 public:
  static constexpr Seconds kBetweenTrials = kDay;

  // Both return null without a fresh yield. A lent yield is the median of the card's model.
  const Yield* Own(const Algorithm* algorithm, Instant now) const;
  const Yield* OwnOrLent(const Algorithm* algorithm, Instant now) const;

  bool BeginTrial(const Algorithm* algorithm, Instant now);  // false if none is needed of this card
  void CancelTrial(const Algorithm* algorithm);
  void GiveUpTrial(const Algorithm* algorithm, Instant now) { (*own_)[algorithm].failed_at = now; }

 private:
  friend class Yields;

  struct Entry {
    Yield yield;
    Yield recorded;  // What the journal and the model's samples last got.
    YieldMeter meter;
    std::optional<Instant> failed_at;
  };
  using OwnEntries = std::map<const Algorithm*, Entry>;
  using ModelEntries = std::map<const Algorithm*, ModelYield>;
  // What the card has done since it last started, or changed its source.
  struct Run {
    const Source* source = nullptr;
    const Algorithm* algorithm = nullptr;
    Seconds prepared{};
    Seconds hashed{};
  };

  std::shared_ptr<OwnEntries> own_;
  std::shared_ptr<ModelEntries> of_model_;
  Run run_;
};

// Learns the yields from the cards' reports. They outlast the card's worker and, through the journal, this run.
class Yields {
 public:
  static constexpr Seconds kSettlingTime = 6s;  // A sensor takes this long to show that its card has started.

  explicit Yields(FarmEffects& effects) : effects_(effects) {}

  void Attach(const Worker& worker, Card& card);
  void Reattach(const Worker& worker, Card& card);  // after the card's name has changed
  // `activity` is what the card did during the stint, for the algorithm of its source.
  void Observe(const Worker& worker, Card& card, v1::Report::Activity activity, const Stint& stint, Instant now);
  void Recall(const std::vector<YieldRecord>& records, Instant now);

 private:
  void Record(const Worker& worker, Card& card, CardYields::Entry& entry);

  FarmEffects& effects_;
  Archive<CardYields::OwnEntries, CardYields::ModelEntries> archive_;
};

}  // namespace adit
