#include "coordinator/farm/yields.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "coordinator/farm/worker.h"

namespace adit {
namespace {

// Samples in which the field is 0 are left out.
template <class Value>
Value MedianOf(const std::map<std::string, Yield>& samples, Value Yield::* field) {
  std::vector<Value> values;
  for (const Yield& sample : samples | std::views::values) {
    if (sample.*field > Value()) values.push_back(sample.*field);
  }
  std::ranges::sort(values);
  return values.empty() ? Value() : (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

bool IsNews(const Yield& yield, const Yield& recorded) {
  const auto differs = [](double value, double before) { return std::abs(value - before) > 0.01 * before; };
  return differs(yield.hashes_per_second, recorded.hashes_per_second) || differs(yield.watts, recorded.watts) ||
         std::chrono::abs(yield.start - recorded.start) > 1s || yield.measured_at - recorded.measured_at > kDay;
}

}  // namespace

void YieldMeter::Add(const Stint& stint, std::optional<double> watts) {
  seconds_ += stint.time.count();
  hashes_ += stint.hashes;
  proofs_ += stint.proofs;
  proven_hashes_ += stint.proven_hashes;
  metered_seconds_ += watts ? stint.time.count() : 0;
  joules_ += watts.value_or(0) * stint.time.count();
  if (seconds_ <= kMemory.count()) return;
  const double kept = kMemory.count() / seconds_;
  for (double* sum : {&seconds_, &hashes_, &proofs_, &proven_hashes_, &metered_seconds_, &joules_}) *sum *= kept;
}

// These two take the ends of the score interval for a Poisson count.
double YieldMeter::ProvenPart() const {
  const double most_proofs = proofs_ + kZ * kZ / 2 + kZ * std::sqrt(proofs_ + kZ * kZ / 4);
  const bool falls_short = proofs_ > 0 && proven_hashes_ / proofs_ * most_proofs < hashes_;
  return falls_short ? proven_hashes_ / hashes_ : 1;
}

bool YieldMeter::RulesOut(double proven_part) const {
  const double least_proofs = proofs_ + kZ * kZ / 2 - kZ * std::sqrt(proofs_ + kZ * kZ / 4);
  return proofs_ > 0 && proven_hashes_ / proofs_ * least_proofs > proven_part * hashes_;
}

double YieldMeter::ClaimedRate() const { return std::min(hashes_ / seconds_, kMostCardRate); }

void ModelYield::Add(const std::string& card, const Yield& yield) {
  if (!samples_.contains(card)) EndTrial();
  samples_[card] = yield;
  const auto age = [](const auto& sample) { return sample.second.measured_at; };
  if (samples_.size() > kMaxSamples) samples_.erase(std::ranges::min_element(samples_, {}, age));
  const Instant newest = age(*std::ranges::max_element(samples_, {}, age));
  std::erase_if(samples_, [newest](const auto& sample) { return !sample.second.IsFresh(newest); });
  median_ = {MedianOf(samples_, &Yield::hashes_per_second), MedianOf(samples_, &Yield::watts),
             MedianOf(samples_, &Yield::start), newest};
}

bool ModelYield::BeginTrial(Instant now) {
  std::erase_if(trials_, [now](Instant begun) { return now - begun > kTrialKept; });
  std::erase_if(samples_, [now](const auto& sample) { return !sample.second.IsFresh(now); });
  if (samples_.size() + trials_.size() >= kTrialCards) return false;
  trials_.push_back(now);
  return true;
}

void ModelYield::EndTrial() {
  if (!trials_.empty()) trials_.pop_back();
}

const Yield* CardYields::Own(const Algorithm* algorithm, Instant now) const {
  if (!own_) return nullptr;
  const auto entry = own_->find(algorithm);
  return entry != own_->end() && entry->second.yield.IsFresh(now) ? &entry->second.yield : nullptr;
}

const Yield* CardYields::OwnOrLent(const Algorithm* algorithm, Instant now) const {
  if (const Yield* const own = Own(algorithm, now); own != nullptr || !of_model_) return own;
  const auto entry = of_model_->find(algorithm);
  return entry != of_model_->end() && entry->second.median().IsFresh(now) ? &entry->second.median() : nullptr;
}

bool CardYields::BeginTrial(const Algorithm* algorithm, Instant now) {
  if (!own_ || Own(algorithm, now) != nullptr) return false;
  const auto entry = own_->find(algorithm);
  if (entry != own_->end() && entry->second.failed_at && now - *entry->second.failed_at < kBetweenTrials) return false;
  const bool has_begun = (*of_model_)[algorithm].BeginTrial(now);
  if (!has_begun) return false;
  (*own_)[algorithm] = {};
  return true;
}

void CardYields::CancelTrial(const Algorithm* algorithm) { (*of_model_)[algorithm].EndTrial(); }

void Yields::Attach(const Worker& worker, Card& card) {
  if (card.yields.own_) return;
  card.yields.own_ = archive_.OfCard(worker.NameOf(card), card.Model());
  card.yields.of_model_ = archive_.OfModel(card.Model());
}

void Yields::Reattach(const Worker& worker, Card& card) {
  if (card.yields.own_) card.yields.own_ = archive_.OfCard(worker.NameOf(card), card.Model());
}

// A card that stops to build each new dataset yields less, so preparing in the midst of a run counts in its rate.
void Yields::Observe(const Worker& worker, Card& card, v1::Report::Activity activity, const Stint& stint, Instant now) {
  CardYields::Run& run = card.yields.run_;
  const Source* const source = card.seat.source;
  const Algorithm* const algorithm = source != nullptr && source->pay() ? source->algorithm() : nullptr;
  const bool is_at_work = activity == v1::Report::HASHING || activity == v1::Report::PREPARING;
  const bool has_stopped = !is_at_work && activity != v1::Report::WAITING && activity != v1::Report::RAMPING;
  if (source != run.source || algorithm != run.algorithm || has_stopped) run = {source, algorithm};
  if (algorithm == nullptr || !card.yields.own_ || !is_at_work) return;
  if (activity == v1::Report::PREPARING && run.hashed == 0s) {
    run.prepared += stint.time;
    return;
  }
  const bool has_settled = run.hashed >= kSettlingTime;
  run.hashed += stint.time;
  if (!has_settled) return;

  CardYields::Entry& entry = (*card.yields.own_)[algorithm];
  if (activity == v1::Report::PREPARING && !entry.meter.is_seasoned()) return;
  entry.meter.Add(stint, card.Watts());
  if (!entry.meter.is_ready()) return;
  // A shortfall that an earlier run has seen stands until this one's proofs can show it, or can clear the card.
  const double recalled = entry.meter.RulesOut(entry.yield.proven_part) ? 1 : entry.yield.proven_part;
  const double proven_part = entry.meter.ProvenPart() < 1 ? entry.meter.ProvenPart() : recalled;
  entry.yield = {entry.meter.ClaimedRate() * proven_part, entry.meter.Watts(),
                 run.prepared > 0s ? run.prepared : entry.yield.start, now, proven_part};
  if (entry.yield.IsFresh(now) && IsNews(entry.yield, entry.recorded)) Record(worker, card, entry);
}

void Yields::Record(const Worker& worker, Card& card, CardYields::Entry& entry) {
  const Algorithm* const algorithm = card.yields.run_.algorithm;
  const Yield& yield = entry.recorded = entry.yield;
  (*card.yields.of_model_)[algorithm].Add(worker.NameOf(card), yield);
  effects_.RecordYield({worker.NameOf(card), card.Model(), std::string(algorithm->name), yield.hashes_per_second,
                        yield.watts, yield.start, effects_.UnixTime(), yield.proven_part});
}

// The farm may have run for a while, if the journal was unreadable at the start.
void Yields::Recall(const std::vector<YieldRecord>& records, Instant now) {
  const double unix_time = effects_.UnixTime();
  for (const YieldRecord& record : records) {
    const StatusOr<const Algorithm*> algorithm = FindAlgorithm(record.algorithm);
    const Yield yield{record.hashes_per_second, record.watts, record.start,
                      now - Seconds(std::max(unix_time - record.time, 0.0)), record.proven_part};
    if (!algorithm.ok() || !yield.IsFresh(now)) continue;
    const auto own = archive_.OfCard(record.card, record.model);
    CardYields::Entry& entry = (*own)[*algorithm];
    if (entry.yield.IsFresh(now)) continue;
    entry.yield = entry.recorded = yield;
    (*archive_.OfModel(record.model))[*algorithm].Add(record.card, yield);
  }
}

}  // namespace adit
