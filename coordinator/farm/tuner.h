// Gives each card the clocks of its group and source, and a power limit by `tune` and the power caps.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "coordinator/farm/archive.h"
#include "coordinator/farm/effects.h"
#include "coordinator/farm/meters.h"
#include "coordinator/farm/power_cap.h"
#include "coordinator/farm/power_curve.h"
#include "coordinator/farm/settings.h"

namespace adit {

class Source;
struct Card;
struct Worker;

// Only a card whose worker lets the coordinator set something has this. Tuner changes it, and Holds gives the
// allowance.
class CardTuning {
 public:
  const v1::Clocks& order() const { return order_; }

  // Returns the limits among which a power cap may choose, or none if the card's limit cannot be set.
  std::vector<PowerPoint> Choices() const;
  // If false, the rates in Choices are all guesses.
  bool has_rates() const { return entry_ != nullptr && !entry_->curve.points().empty(); }
  void Allow(double limit);

 private:
  friend class Tuner;

  struct Entry {
    PowerCurve curve;
    std::string conditions;  // The card's other clock settings, under which the curve was measured.
    Instant searched_at;
    LimitSpan searched;  // The search is over for these limits, wherever later measurements put the peak.
    Instant recorded_at;
    std::optional<Instant> pioneered_at;  // In a model's entry: when a card last searched for its first curve.
  };
  using Entries = std::map<const Algorithm*, Entry>;

  // The measurement in progress. It starts anew when the card's limit or its other settings change.
  struct Stretch {
    double limit = 0;
    Seconds steady{};
    double seconds = 0;
    double hashes = 0;
    double joules = 0;
  };

  LimitSpan AllowedSpan() const;
  void ChooseProbe();

  std::shared_ptr<Entries> own_;
  std::shared_ptr<Entries> of_model_;
  v1::Clocks order_;

  Entry* entry_ = nullptr;  // of the present algorithm; null while nothing chooses its limit
  const Algorithm* algorithm_ = nullptr;
  v1::Tune goal_ = v1::TUNE_OFF;
  LimitSpan span_;                             // without regard to a cap
  std::optional<PowerEstimate::Terms> terms_;  // the last that were known
  std::optional<double> allowance_;
  std::optional<double> probe_;
  bool waits_ = false;
  bool is_refused_ = false;  // It mines without the limit that it was given.
  Stretch stretch_;
};

class Tuner {
 public:
  static constexpr Seconds kSettlingTime = 6s;  // A sensor takes this long to show a new limit.
  static constexpr Seconds kProbeTime = 14s;
  // After the search, each measurement at the chosen limit takes this long.
  static constexpr Seconds kRefiningTime = 60s;
  static constexpr Seconds kKept = 30 * kDay;  // After this a curve is measured again.

  // `settings` must outlive it, and may change.
  Tuner(FarmEffects& effects, const FarmSettings& settings) : effects_(effects), settings_(settings) {}

  // `activity` is what the card did during the stint, for the algorithm of its source.
  void Observe(const Worker& worker, Card& card, v1::Report::Activity activity, const Stint& stint, Instant now);
  void Review(Worker& worker, Card& card, Instant now);
  void Reattach(const Worker& worker, Card& card);  // after the card's name has changed
  void Recall(const std::vector<CurveRecord>& records, Instant now);

  // These two concern a card that `tune` applies to on that source. Expected returns the point that it would mine at,
  // by its own curve or its model's.
  static bool LacksCurve(const Card& card, const Source& source);
  static std::optional<PowerPoint> Expected(const Card& card, const Source& source);

  static std::optional<v1::TuningStatus> StatusOf(const Card& card, Instant now);
  // Whether its group sets clocks or tuning that its worker does not allow.
  static bool IsDeniedClocks(const Card& card);

 private:
  void Attach(const Worker& worker, Card& card);
  static void SelectCurve(Card& card, Instant now);
  static double ChooseLimit(CardTuning& tuning, bool is_capped);
  static const PowerCurve* KnownCurve(const Card& card, const Source& source);
  void Record(const Worker& worker, const Card& card, Instant now);

  FarmEffects& effects_;
  const FarmSettings& settings_;
  Archive<CardTuning::Entries> archive_;
};

}  // namespace adit
