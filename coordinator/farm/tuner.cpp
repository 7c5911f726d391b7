#include "coordinator/farm/tuner.h"

#include <algorithm>
#include <cmath>

#include "adit/v1/memory.pb.h"
#include "coordinator/farm/worker.h"
#include "proto/clocks.h"

namespace adit {
namespace {

using clocks::Knob;
using Terms = PowerEstimate::Terms;

// If the card that searches for a model's first curve stops for this long, another takes over.
constexpr Seconds kPioneerPatience = 30s;

const v1::ClockState& StateOfClocks(const Card& card) {
  return card.reports.latest() ? card.reports.latest()->clocks() : v1::ClockState::default_instance();
}

v1::Clocks ClocksFor(const Card& card, const Source* source) {
  if (!card.info.allows_clocks() || source == nullptr) return {};
  return card.seat.group->settings.ClocksOn(source->name());
}

v1::Tune GoalOf(const Card& card) {
  if (card.info.tune() != v1::TUNE_OFF) return card.info.tune();
  return card.info.allows_clocks() ? card.seat.group->settings.tune : v1::TUNE_OFF;
}

// Returns the limits that may be chosen, up to the one that the card would have if nothing chose. Returns nothing if
// its limit cannot be set.
std::optional<LimitSpan> SpanOf(const Card& card, const v1::Clocks& of_group) {
  const v1::ClockState::PowerRange& power = StateOfClocks(card).power();
  if (!(power.usual() >= 1 && power.usual() <= power.most() && power.most() < 1e5)) return std::nullopt;
  double given = power.own();
  if (of_group.has_power_limit() || of_group.has_power_percent()) {
    const double watts = ValuesOf(of_group, power.usual()).at(Knob::kPowerLimit);
    given = given > 0 ? std::min(given, watts) : watts;
  }
  if (given > power.most()) return std::nullopt;
  double most = given > 0 ? given : std::min(power.usual(), power.found());
  if (GoalOf(card) != v1::TUNE_OFF) most = std::min(most, power.usual());
  if (!(most >= power.least() && most >= 1)) return std::nullopt;
  // amdgpu often gives 0 as the least, at which no card runs.
  return LimitSpan{std::min(std::max(power.least(), std::round(0.25 * power.usual())), most), most, power.usual()};
}

// Without prices there is no margin, and then efficiency is the best guess.
PowerCurve::Worth WorthFor(v1::Tune goal, const std::optional<Terms>& terms) {
  if (goal != v1::TUNE_PROFIT || !terms) return &PowerPoint::efficiency;
  return [terms](const PowerPoint& point) {
    return point.hashes_per_second * terms->pay - point.mean_watts() * terms->watt_cost;
  };
}

std::optional<Terms> TermsFor(const Group& group, std::optional<double> pay) {
  if (!pay || !group.tariff) return std::nullopt;
  return Terms{.pay = *pay, .watt_cost = DailyCost(1, *group.tariff)};
}

std::string ConditionsOf(const v1::Clocks& in_force) {
  clocks::Values values = ValuesOf(in_force);
  values.erase(Knob::kPowerLimit);
  values.erase(Knob::kFan);
  return InWords(values);
}

bool IsPlausible(const PowerPoint& point) {
  return point.limit >= 1 && point.limit < 1e5 && point.watts > 0 && point.watts < 1e5 && point.hashes_per_second > 0 &&
         point.hashes_per_second <= kMostCardRate && point.seconds >= 0;
}

}  // namespace

// Once a tuned card has seen a higher limit do worse, it asks the cap for no more than its best limit.
std::vector<PowerPoint> CardTuning::Choices() const {
  if (entry_ == nullptr || is_refused_) return {};
  const PowerCurve& curve = entry_->curve;
  LimitSpan span = span_;
  if (goal_ != v1::TUNE_OFF && !probe_ && !waits_) {
    const PowerPoint* const best = curve.Best(span, WorthFor(goal_, terms_));
    if (best != nullptr && best != curve.Best(span, &PowerPoint::limit)) span.most = best->limit;
  }
  return curve.Filled(span);
}

LimitSpan CardTuning::AllowedSpan() const {
  return {span_.least, std::clamp(allowance_.value_or(span_.most), span_.least, span_.most), span_.usual};
}

void CardTuning::ChooseProbe() {
  const LimitSpan span = AllowedSpan();
  probe_ = entry_->searched == span ? std::nullopt : entry_->curve.NextProbe(span);
  entry_->searched = probe_ ? LimitSpan() : span;
}

// A small rise is ignored, so that the limit does not follow every flicker in the draw of other cards.
void CardTuning::Allow(double limit) {
  const bool is_tremor = allowance_ && limit > *allowance_ && limit < *allowance_ + 0.02 * span_.usual;
  if (!is_tremor || entry_->curve.At(limit) != nullptr || limit == span_.most) allowance_ = limit;
}

void Tuner::Attach(const Worker& worker, Card& card) {
  card.tuning = std::make_unique<CardTuning>();
  card.tuning->own_ = archive_.OfCard(worker.NameOf(card), card.Model());
  card.tuning->of_model_ = archive_.OfModel(card.Model());
}

void Tuner::Reattach(const Worker& worker, Card& card) {
  if (!card.tuning) return;
  card.tuning->own_ = archive_.OfCard(worker.NameOf(card), card.Model());
  card.tuning->entry_ = nullptr;
}

void Tuner::Review(Worker& worker, Card& card, Instant now) {
  if (!card.info.allows_clocks() && card.info.tune() == v1::TUNE_OFF) return;
  if (!card.tuning) Attach(worker, card);
  CardTuning& tuning = *card.tuning;
  const Source* const source = card.seat.source;
  v1::Clocks order = ClocksFor(card, source);
  const bool is_capped = settings_.power_cap > 0 || card.seat.group->settings.power_cap > 0;
  tuning.goal_ = GoalOf(card);
  const std::optional<LimitSpan> span = is_capped || tuning.goal_ != v1::TUNE_OFF ? SpanOf(card, order) : std::nullopt;
  if (span && source != nullptr && source->algorithm() != nullptr) {
    tuning.span_ = *span;
    SelectCurve(card, now);
    order.clear_power_percent();
    order.set_power_limit(ChooseLimit(tuning, is_capped));
  } else {
    tuning.entry_ = nullptr;
  }
  if (order.SerializeAsString() == tuning.order_.SerializeAsString()) return;
  tuning.order_ = order;
  worker.orders_are_due = true;
}

// One card of a model searches first, and the others start from what it has found.
void Tuner::SelectCurve(Card& card, Instant now) {
  CardTuning& tuning = *card.tuning;
  const Algorithm* const algorithm = card.seat.source->algorithm();
  CardTuning::Entry& entry = (*tuning.own_)[algorithm];
  CardTuning::Entry& model = (*tuning.of_model_)[algorithm];
  if (tuning.entry_ != &entry) {
    tuning.entry_ = &entry;
    tuning.algorithm_ = algorithm;
    tuning.terms_.reset();
    tuning.probe_.reset();
    tuning.stretch_ = {};
  }
  if (const auto terms = TermsFor(*card.seat.group, card.ExpectedPay(now))) tuning.terms_ = terms;
  if (entry.curve.points().empty() || now - entry.searched_at > kKept) {
    entry.curve = (entry.curve.points().empty() ? model : entry).curve.Lent();
    entry.searched_at = now;
    entry.searched = {};
  }
  const bool has_pioneer = model.pioneered_at && now - *model.pioneered_at < kPioneerPatience;
  tuning.waits_ = entry.curve.points().empty() && !tuning.probe_ && has_pioneer;
  if (!model.curve.points().empty() || tuning.waits_) return;
  if (IsHashing(card.state()) && !tuning.is_refused_) {
    model.pioneered_at = now;
  } else if (entry.curve.points().empty()) {
    tuning.waits_ = true;  // A card that does not mine must not keep the others waiting.
    tuning.probe_.reset();
  }
}

double Tuner::ChooseLimit(CardTuning& tuning, bool is_capped) {
  if (!is_capped) tuning.allowance_.reset();
  if (is_capped && !tuning.allowance_) tuning.allowance_ = tuning.span_.least;  // until the cap has been divided
  const PowerCurve& curve = tuning.entry_->curve;
  const LimitSpan span = tuning.AllowedSpan();
  if (tuning.waits_) return span.most;
  if (!tuning.probe_ || *tuning.probe_ > span.most || *tuning.probe_ < span.least) tuning.ChooseProbe();
  if (tuning.probe_) return *tuning.probe_;
  const PowerPoint* const best = curve.Best(span, WorthFor(tuning.goal_, tuning.terms_));
  return tuning.goal_ == v1::TUNE_OFF || best == nullptr ? span.most : best->limit;
}

void Tuner::Observe(const Worker& worker, Card& card, v1::Report::Activity activity, const Stint& stint, Instant now) {
  if (!card.tuning || card.tuning->entry_ == nullptr) return;
  CardTuning& tuning = *card.tuning;
  CardTuning::Entry& entry = *tuning.entry_;
  CardTuning::Stretch& stretch = tuning.stretch_;
  const v1::ClockState& clocks = StateOfClocks(card);
  const double limit = clocks.in_force().power_limit();
  tuning.is_refused_ = clocks.settled() && !clocks.in_force().has_power_limit() && !clocks.refusals().empty();
  if (tuning.waits_ || activity != v1::Report::HASHING || card.reports.activity() != v1::Report::HASHING ||
      !clocks.settled() || limit != tuning.order_.power_limit()) {
    stretch.steady = {};
    return;
  }
  if (std::string conditions = ConditionsOf(clocks.in_force()); conditions != entry.conditions) {
    entry.conditions = std::move(conditions);
    entry.curve = entry.curve.Lent();
    entry.searched = {};
    stretch = {};
  }
  if (limit != stretch.limit) stretch = {limit};
  const bool has_settled = stretch.steady >= kSettlingTime;
  stretch.steady += stint.time;
  if (!has_settled) return;
  stretch.seconds += stint.time.count();
  stretch.hashes += stint.hashes;
  stretch.joules += card.Watts().value_or(limit) * stint.time.count();
  if (stretch.seconds < (tuning.probe_ ? kProbeTime : kRefiningTime).count()) return;

  const PowerPoint point{limit, stretch.hashes / stretch.seconds, stretch.joules / stretch.seconds, stretch.seconds};
  if (IsPlausible(point) && (tuning.probe_ || entry.curve.At(limit) != nullptr)) entry.curve.Add(point);
  stretch = {limit, stretch.steady};
  const bool was_searching = tuning.probe_.has_value();
  tuning.ChooseProbe();
  if (!tuning.probe_ && (was_searching || now - entry.recorded_at > 1h)) Record(worker, card, now);
}

// Saves the curve in the journal. It also becomes the model's curve if it is the first, or if it reaches a higher
// limit, since a power cap may have cut the earlier search short.
void Tuner::Record(const Worker& worker, const Card& card, Instant now) {
  CardTuning::Entry& entry = *card.tuning->entry_;
  const Algorithm* const algorithm = card.tuning->algorithm_;
  PowerCurve& of_model = (*card.tuning->of_model_)[algorithm].curve;
  if (of_model.points().empty() || entry.curve.points().back().limit > of_model.points().back().limit)
    of_model = entry.curve;
  entry.recorded_at = now;
  v1::Curve curve;
  curve.set_conditions(entry.conditions);
  for (const PowerPoint& point : entry.curve.points()) {
    v1::Curve::Point& kept = *curve.add_points();
    kept.set_limit(point.limit);
    kept.set_hashes_per_second(point.hashes_per_second);
    kept.set_watts(point.watts);
    kept.set_seconds(point.seconds);
  }
  effects_.RecordCurve({worker.NameOf(card), card.Model(), std::string(algorithm->name), curve.SerializeAsString(),
                        effects_.UnixTime() - (now - entry.searched_at).count()});
}

// The farm may have run for a while, if the journal was unreadable at the start.
void Tuner::Recall(const std::vector<CurveRecord>& records, Instant now) {
  for (const CurveRecord& record : records) {
    const StatusOr<const Algorithm*> algorithm = FindAlgorithm(record.algorithm);
    v1::Curve kept;
    if (!algorithm.ok() || !kept.ParseFromString(record.curve)) continue;
    CardTuning::Entry entry{.conditions = kept.conditions(),
                            .searched_at = now - Seconds(std::max(effects_.UnixTime() - record.time, 0.0)),
                            .recorded_at = now};
    for (const v1::Curve::Point& each : kept.points()) {
      const PowerPoint point{each.limit(), each.hashes_per_second(), each.watts(), each.seconds()};
      if (IsPlausible(point) && entry.curve.At(point.limit) == nullptr) entry.curve.Add(point);
    }
    for (const auto& entries : {archive_.OfCard(record.card, record.model), archive_.OfModel(record.model)}) {
      if (CardTuning::Entry& known = (*entries)[*algorithm]; known.curve.points().empty()) known = entry;
    }
  }
}

// Returns the card's own curve, or else its model's. Until one search is over and the model has a curve, it returns
// null, since a half-measured curve says little.
const PowerCurve* Tuner::KnownCurve(const Card& card, const Source& source) {
  const auto curve_in = [&source](const CardTuning::Entries& entries) -> const PowerCurve* {
    const auto entry = entries.find(source.algorithm());
    return entry == entries.end() || entry->second.curve.points().empty() ? nullptr : &entry->second.curve;
  };
  const PowerCurve* const of_model = curve_in(*card.tuning->of_model_);
  const PowerCurve* const own = curve_in(*card.tuning->own_);
  return of_model != nullptr && own != nullptr ? own : of_model;
}

bool Tuner::LacksCurve(const Card& card, const Source& source) {
  return card.tuning && GoalOf(card) != v1::TUNE_OFF && SpanOf(card, ClocksFor(card, &source)) &&
         KnownCurve(card, source) == nullptr;
}

std::optional<PowerPoint> Tuner::Expected(const Card& card, const Source& source) {
  if (!card.tuning || GoalOf(card) == v1::TUNE_OFF || !source.pay()) return std::nullopt;
  const PowerCurve* const curve = KnownCurve(card, source);
  const std::optional<LimitSpan> span = SpanOf(card, ClocksFor(card, &source));
  if (curve == nullptr || !span) return std::nullopt;
  const std::optional<Terms> terms = TermsFor(*card.seat.group, *source.pay() * source.accepted_ratio());
  const PowerPoint* const best = curve->Best(*span, WorthFor(GoalOf(card), terms));
  return best != nullptr ? std::optional(*best) : std::nullopt;
}

std::optional<v1::TuningStatus> Tuner::StatusOf(const Card& card, Instant now) {
  if (!card.tuning || card.tuning->entry_ == nullptr || !IsHashing(card.state())) return std::nullopt;
  const CardTuning& tuning = *card.tuning;
  const double limit = tuning.order_.power_limit();
  const PowerCurve& curve = tuning.entry_->curve;
  const PowerPoint* const wanted = curve.Best(tuning.span_, WorthFor(tuning.goal_, tuning.terms_));
  const bool has_goal = tuning.goal_ != v1::TUNE_OFF;

  v1::TuningStatus status;
  if (has_goal) status.set_goal(tuning.goal_ == v1::TUNE_PROFIT ? "profit" : "efficiency");
  status.set_state(has_goal && wanted != nullptr && wanted->limit == limit ? "tuned" : "capped");
  if (tuning.probe_ || tuning.waits_) status.set_state(tuning.probe_ ? "searching" : "waiting");

  const PowerPoint* const present = curve.At(limit);
  const PowerPoint* const top = curve.Best(tuning.span_, &PowerPoint::limit);
  if (status.state() != "tuned" || top->limit < tuning.span_.most - PowerCurve::kFineGap * tuning.span_.usual)
    return status;
  status.set_rate_ratio(present->hashes_per_second / top->hashes_per_second);
  status.set_efficiency_ratio(present->efficiency() / top->efficiency());
  status.set_watts_saved(top->mean_watts() - present->mean_watts());
  if (const auto terms = TermsFor(*card.seat.group, card.ExpectedPay(now))) {
    const PowerCurve::Worth margin = WorthFor(v1::TUNE_PROFIT, terms);
    status.set_margin_gain_per_day(margin(*present) - margin(*top));
  }
  return status;
}

bool Tuner::IsDeniedClocks(const Card& card) {
  if (card.info.allows_clocks() || card.info.id() == "cpu" || card.seat.source == nullptr) return false;
  const GroupSettings& group = card.seat.group->settings;
  if (group.clocks.empty() && group.tune == v1::TUNE_OFF) return false;
  const bool is_denied_tuning = group.tune != v1::TUNE_OFF && card.info.tune() == v1::TUNE_OFF;
  return is_denied_tuning || group.ClocksOn(card.seat.source->name()).ByteSizeLong() > 0;
}

}  // namespace adit
