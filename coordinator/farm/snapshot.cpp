#include "coordinator/farm/snapshot.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <unordered_map>

#include "coordinator/farm/money_status.h"

namespace adit {
namespace {

void AddShares(const Tally& tally, google::protobuf::Map<std::string, double>& shares) {
  for (std::size_t i = 0; i < kOutcomeNames.size(); ++i) {
    shares[std::string(kOutcomeNames[i])] += static_cast<double>(tally.counts()[i]);
  }
}

void Describe(const DelayHistogram& delays, v1::Histogram& histogram) {
  for (std::size_t i = 0; i < DelayHistogram::kBounds.size(); ++i) {
    v1::Histogram::Bucket& bucket = *histogram.add_buckets();
    bucket.set_at_most(DelayHistogram::kBounds[i]);
    bucket.set_count(static_cast<double>(delays.at_most[i]));
  }
  histogram.set_count(static_cast<double>(delays.count));
  histogram.set_sum(delays.sum.count());
}

void DescribeStanding(const Card& card, Instant now, v1::DeviceStatus& status) {
  const QuarantineRecord& record = card.standing.quarantine;
  if (record.IsQuarantined(now)) {
    status.set_standing("quarantined");
    status.set_standing_reason(
        fmt::format("{}; it is tried again in {:.0f} s", record.reason, (record.quarantined_until - now).count()));
  } else if (record.IsOnProbation(now)) {
    status.set_standing("probation");
    status.set_standing_reason(
        fmt::format("{:.0f} s of hashing to go, after this: {}", record.probation.count(), record.reason));
  } else {
    status.set_standing_reason(card.standing.judge.Suspicion());
    status.set_standing(status.standing_reason().empty() ? "good" : "suspect");
  }
}

void Describe(const Worker& worker, const Card& card, Instant now, v1::DeviceStatus& status) {
  const DeviceState state = card.state();
  adit::Describe(card.info, status);
  DescribeStanding(card, now, status);
  DailyMoney::Of(worker, card, now).Describe(status);
  DescribeChoice(card, now, status);
  AddShares(card.account.shares, *status.mutable_shares());
  status.set_state(NameOf(state));
  status.set_group(card.seat.group->settings.name);
  if (card.seat.source != nullptr) status.set_source(card.seat.source->name());
  status.set_moved(card.seat.is_moved());
  status.set_algorithm(card.reports.algorithm());
  card.reports.meter().DescribeTotals(status);
  const Seconds idle = IsHashing(state) ? 0s : std::max<Seconds>(now - card.reports.hashed_at(), 1ms);
  card.reports.meter().DescribeRates(card.work.proof_bits, idle, status);
  if (card.is_missing) status.set_fault(kWhyMissing);

  const Totals totals = card.account.TotalsAt(now);
  status.set_hashes(totals.hashes);
  status.set_accepted_hashes(totals.accepted_hashes);
  for (std::size_t i = 0; i < totals.seconds.size(); ++i) {
    if (i == 0 || totals.seconds[i] > 0s)
      (*status.mutable_seconds())[std::string(kDeviceStateNames[i])] = totals.seconds[i].count();
  }
  if (totals.joules > card.account.earlier_joules && totals.accepted_hashes > 0) {
    status.set_joules_per_accepted_gigahash((totals.joules - card.account.earlier_joules) / totals.accepted_hashes *
                                            1e9);
  }
  const std::optional<v1::Report>& report = card.reports.latest();
  if (!report) return;
  status.set_kernel(report->kernel());
  status.set_fault(state == DeviceState::kUnsupported ? Placement::WhyUnsupported(card) : report->fault());
  if (state == DeviceState::kPreparing) {
    const double progress = report->progress();
    status.set_step(report->step());
    if (report->has_progress() && progress >= 0 && progress <= 1) status.set_progress(progress);
  }
  if (report->has_clocks() && worker.stream) {
    *status.mutable_clocks() = report->clocks().in_force();
    *status.mutable_clock_problems() = report->clocks().refusals();
  }
  if (const auto tuning = Tuner::StatusOf(card, now)) *status.mutable_tuning() = *tuning;
  v1::Sensors& sensors = *status.mutable_sensors();
  if (state != DeviceState::kOffline && state != DeviceState::kSilent) sensors = report->sensors();
  if (report->sensors().has_energy_joules()) sensors.set_energy_joules(totals.joules);
}

// Counts the states and the watts of the cards of the farm, a source or a group.
struct Census {
  void Add(const Worker& worker, const Card& card) {
    ++in_state[static_cast<std::size_t>(card.state())];
    if (worker.stream) watts += card.Watts().value_or(0);
  }

  void Describe(auto& status) const {
    status.set_power_watts(watts);
    for (std::size_t i = 0; i < in_state.size(); ++i) {
      if (in_state[i] > 0) (*status.mutable_devices())[std::string(kDeviceStateNames[i])] = in_state[i];
    }
  }

  std::array<double, kDeviceStateNames.size()> in_state{};
  double watts = 0;
};

struct SourceCensus : Census {
  void AddRates(const Card& card) {
    fastest = std::max(fastest, card.work.capacity);
    // A card that has just been moved may still hash another algorithm.
    const Algorithm* const algorithm = card.seat.source->algorithm();
    if (!IsHashing(card.state()) || algorithm == nullptr || card.reports.algorithm() != algorithm->name) return;
    claimed += card.reports.meter().claimed_per_second();
    proven += card.reports.meter().proven_per_second();
  }

  double claimed = 0;
  double proven = 0;
  double fastest = 0;
  DailyMoney money;
};

// Adds the share totals of one source or, without a name, of all sources that there ever were.
void AddTotals(const Accounts& accounts, const std::optional<std::string>& name, auto& status) {
  AddShares({}, *status.mutable_shares());
  AddShares({}, *status.mutable_earlier_shares());
  for (const TotalsBySource* run : {&accounts.earlier(), &accounts.of_this_run()}) {
    for (const auto& [source, totals] : *run) {
      if (name && source != *name) continue;
      const auto work = totals.accepted_hashes.find(status.algorithm());
      const double accepted = work == totals.accepted_hashes.end() ? 0 : work->second;
      AddShares(totals.shares, *status.mutable_shares());
      status.set_accepted_hashes(status.accepted_hashes() + accepted);
      if (run != &accounts.earlier()) continue;
      AddShares(totals.shares, *status.mutable_earlier_shares());
      status.set_earlier_accepted_hashes(status.earlier_accepted_hashes() + accepted);
    }
  }
}

void AddSource(const Snapshot& snapshot, const Source& source, const SourceCensus& census, v1::FarmStatus& farm) {
  v1::SourceStatus& status = *farm.add_sources();
  status.set_name(source.name());
  if (source.algorithm() != nullptr) status.set_algorithm(std::string(source.algorithm()->name));
  snapshot.pools.Describe(status);
  status.set_has_job(source.has_job());
  status.set_hashes_per_second(census.claimed);
  status.set_proven_hashes_per_second(census.proven);
  census.Describe(status);
  census.money.Describe(status);
  if (source.pay()) {
    status.set_pay(*source.pay());
    status.set_accepted_ratio(source.accepted_ratio());
    status.set_revenue_per_day(census.money.revenue.sum);
  }
  AddTotals(snapshot.accounts, source.name(), status);
  if (const std::string warning = source.HardeningWarning(census.fastest); !warning.empty())
    status.add_warnings(warning);
  for (const std::string& warning : status.warnings()) {
    farm.add_warnings(snapshot.sources.open().size() > 1 ? fmt::format("{}: {}", source.name(), warning) : warning);
  }

  if (farm.sources_size() == 1) {
    farm.set_algorithm(status.algorithm());
    *farm.mutable_upstreams() = status.upstreams();
    if (source.has_job()) *farm.mutable_detection() = source.Detection(snapshot.roster.card_count());
  }
  if (status.algorithm() != farm.algorithm()) return;
  farm.set_hashes_per_second(farm.hashes_per_second() + census.claimed);
  farm.set_proven_hashes_per_second(farm.proven_hashes_per_second() + census.proven);
}

void AddLedger(const Snapshot& snapshot, const DailyMoney& money, const Ledger& unrecorded, v1::FarmStatus& farm) {
  money.Describe(farm);
  farm.set_devices_without_margin(money.cards_without_margin);
  if (snapshot.prices.tariff) farm.set_tariff(*snapshot.prices.tariff);
  const absl::TimeZone zone = snapshot.settings.zone;
  const double midnight = StartOf(DayAt(snapshot.holds.unix_time(), zone), zone);
  Ledger today = snapshot.accounts.LedgerSince(midnight);
  today.Add(unrecorded);
  DescribeToday(today.earnings, farm);
  farm.set_day_began_at(midnight);
  for (std::size_t i = 0; i < today.seconds.size(); ++i) {
    if (today.seconds[i] > 0s)
      (*farm.mutable_seconds_today())[std::string(kDeviceStateNames[i])] = today.seconds[i].count();
  }
}

struct ClockCensus {
  void Add(const Card& card, Instant now) {
    denied += card.state() != DeviceState::kOffline && !card.is_missing && Tuner::IsDeniedClocks(card) ? 1 : 0;
    const std::optional<v1::TuningStatus> tuning = Tuner::StatusOf(card, now);
    if (!tuning) return;
    watts_saved.Add({tuning->watts_saved(), tuning->has_watts_saved()});
    margin_gain.Add({tuning->margin_gain_per_day(), tuning->has_margin_gain_per_day()});
  }

  void Describe(v1::FarmStatus& farm) const {
    if (watts_saved.is_known) farm.set_tuning_watts_saved(watts_saved.sum);
    if (margin_gain.is_known) farm.set_tuning_margin_gain_per_day(margin_gain.sum);
    if (denied == 0) return;
    farm.add_warnings(fmt::format(
        "{} card(s) mine without their group's clocks or tuning: start their workers with --allow-clocks", denied));
  }

  int denied = 0;
  Amount watts_saved;
  Amount margin_gain;
};

void AddGroup(const Group& group, const Census& census, v1::FarmStatus& farm) {
  v1::GroupStatus& status = *farm.add_groups();
  status.set_name(group.settings.name);
  for (const Source* source : group.sources) status.add_sources(source->name());
  status.set_power_cap_watts(group.settings.power_cap);
  status.set_off_schedule(group.off_schedule);
  census.Describe(status);
}

}  // namespace

v1::FarmStatus Snapshot::Overview() const {
  constexpr int kMaxWarnings = 10;
  v1::FarmStatus farm;
  Census of_farm;
  DailyMoney money;
  Ledger unrecorded;
  ClockCensus clocks;
  std::unordered_map<const Source*, SourceCensus> by_source;
  std::unordered_map<const Group*, Census> by_group;
  for (const Worker& worker : roster.workers()) {
    if (!worker.is_counted()) continue;
    for (const Card& card : worker.all_cards()) {
      unrecorded.Add({.seconds = card.account.UnrecordedAt(now)});
      const DailyMoney of_card = DailyMoney::Of(worker, card, now);
      money.Add(of_card);
      of_farm.Add(worker, card);
      clocks.Add(card, now);
      by_group[card.seat.group.get()].Add(worker, card);
      if (card.seat.source == nullptr) continue;
      SourceCensus& of_source = by_source[card.seat.source];
      of_source.Add(worker, card);
      of_source.AddRates(card);
      of_source.money.Add(of_card);
    }
    if (!worker.stream) continue;
    farm.set_connected_workers(farm.connected_workers() + 1);
    const bool has_namesake = worker.is_namesake() && roster.by_name().contains(worker.given_name);
    if (has_namesake && farm.warnings_size() < kMaxWarnings) farm.add_warnings(NamesakeWarning(worker.name));
  }

  for (const Source* source : sources.open()) AddSource(*this, *source, by_source[source], farm);
  for (const std::shared_ptr<Group>& group : placement.groups()) {
    if (!group->settings.name.empty()) AddGroup(*group, by_group[group.get()], farm);
  }
  for (const std::string_view state : kDeviceStateNames) (*farm.mutable_devices())[std::string(state)] = 0;
  of_farm.Describe(farm);
  clocks.Describe(farm);
  AddLedger(*this, money, unrecorded, farm);
  AddTotals(accounts, std::nullopt, farm);
  farm.set_has_job(sources.has_job());
  farm.set_paused(decisions.IsFarmPaused(holds.unix_time()));
  farm.set_off_schedule(holds.is_off_schedule());
  farm.set_power_cap_watts(settings.power_cap);
  Describe(dispatcher.job_switches(), *farm.mutable_job_switch_seconds());

  for (const std::string& warning : holds.cap_warnings()) farm.add_warnings(warning);
  if (const double count = farm.devices().at("unassigned"); count > 0) {
    farm.add_warnings(
        fmt::format("{:.0f} card(s) idle, since no [[group]] takes them and there is no default source", count));
  }
  if (farm.paused() && farm.devices().at("hashing") > 0) {
    farm.add_warnings("some devices mine although the farm is paused: they have been resumed since");
  }
  return farm;
}

bool Snapshot::DescribeWorkers(v1::FarmStatus& farm) const {
  constexpr std::size_t kDevicesAtOnce = 64;
  const auto& workers = roster.by_name();
  auto next = farm.workers().empty() ? workers.begin() : workers.upper_bound(farm.workers().rbegin()->name());
  for (std::size_t devices = 0; next != workers.end() && devices < kDevicesAtOnce; ++next) {
    const Worker& worker = next->second;
    if (!worker.is_counted()) continue;
    v1::WorkerStatus& status = *farm.add_workers();
    status.set_name(worker.name);
    status.set_node(worker.node);
    status.set_connected(worker.stream.has_value());
    status.set_lost(worker.lost);
    if (!worker.stream) status.set_away_seconds((now - worker.left_at).count());
    status.set_ephemeral(worker.is_ephemeral());
    status.set_address(worker.address);
    status.set_version(worker.version);
    status.mutable_labels()->insert(worker.labels.begin(), worker.labels.end());
    for (const Card& card : worker.all_cards()) Describe(worker, card, now, *status.add_devices());
    devices += worker.cards.size() + 1;
  }
  return next != workers.end();
}

void Snapshot::DescribeTrouble(v1::FarmStatus& farm) const {
  for (const Worker& worker : roster.workers()) {
    v1::WorkerStatus status;
    for (const Card& card : worker.all_cards()) {
      const bool is_doubted = card.standing.quarantine.IsOnProbation(now) || !card.standing.judge.Suspicion().empty();
      if (worker.stream && (IsTrouble(card.state()) || is_doubted)) Describe(worker, card, now, *status.add_devices());
    }
    if (!worker.lost && status.devices().empty()) continue;
    status.set_name(worker.name);
    status.set_lost(worker.lost);
    *farm.add_workers() = std::move(status);
  }
}

}  // namespace adit
