// Choosing by profit and booking money, in the farm's core.
#include <random>

#include "kernels/algorithms/vblake/job_template.h"
#include "kernels/families/bitcoin/job_template.h"
#include "tests/coordinator/farm_fixture.h"

namespace adit {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

// Each of three sources has the name of its algorithm. On all of them a card gives 1,000 hashes a second for 100 W,
// which cost 2.4 a day at the usual tariff of 1. So a pay of 0.01 leaves a margin of 7.6.
class ProfitFarm : public FarmTest {
 protected:
  struct Miner {
    std::string source;
    Instant ready_at;
    double watts = 100;  // 0 for no sensor
    double honesty = 1;
    int starts = 0;
  };
  static inline const std::vector<std::string> kSources = {"erc918", "gostd", "vblake"};

  void Begin(int cards, const GroupSettings& of_group = {}, const FarmSettings& of_farm = {.ramp = 0s}) {
    GroupSettings group = of_group;
    FarmSettings settings = of_farm;
    group.name = "all";
    group.by_profit = true;
    for (const std::string& source : kSources) group.mine.push_back({source});
    settings.sources = kSources;
    settings.groups = {group};
    settings.audit_rate = 1e-9;
    farm_.Adopt(settings);
    works_ = {{"erc918", erc918::MakeTemplate(Bytes(erc918::kInputSize), erc918::Layout::kStandard)},
              {"gostd", bitcoin::MakeTemplate(*Must(FindAlgorithm("gostd")), {})},
              {"vblake", vblake::MakeTemplate({})}};
    for (SessionId session = 0; const std::string& source : kSources) {
      farm_.OnJob({.work = works_[source],
                   .target = Uint256::Max() >> 60,
                   .space = source,
                   .session = ++session,
                   .source = source});
    }
    Pays({0.01, 0.01, 0.02});
    for (int card = 0; card < cards; ++card) {
      miners_.emplace_back();
      Join(miners_.size());
    }
  }

  // A pay below 0 is unknown.
  void Pays(const std::array<double, 3>& pays, std::optional<double> tariff = 1) {
    Prices prices{.tariff = tariff};
    for (std::size_t i = 0; i < pays.size(); ++i) {
      if (pays[i] >= 0) prices.pay[kSources[i]] = {Must(FindAlgorithm(kSources[i])), pays[i]};
    }
    farm_.SetPrices(prices);
    FinishReview();
  }

  void Run(Seconds time) {
    for (const Instant end = now_ + time; now_ < end;) {
      now_ += 1s;
      for (StreamId stream = 1; stream <= miners_.size(); ++stream) Work(stream);
      Pass(0s);
    }
  }

  void Work(StreamId stream) {
    Miner& miner = miners_[stream - 1];
    v1::Report& report = reports_[stream];
    const bool has_hashed = report.activity() == v1::Report::HASHING;
    const auto watts = [&] { return report.activity() == v1::Report::HELD ? miner.watts / 10 : miner.watts; };
    const double joules = report.sensors().energy_joules() + watts();
    report.set_proofs(report.proofs() + (has_hashed ? std::lround(40 * miner.honesty) : 0));
    report.set_proven_hashes(report.proven_hashes() + (has_hashed ? std::lround(1000 * miner.honesty) : 0));
    report.set_hashes(report.hashes() + (has_hashed ? 1000 : 0));
    report.set_microseconds(static_cast<std::uint64_t>(now_.time_since_epoch() / 1us));

    const v1::Order& order = told_[stream]->orders(0);
    const std::string source = order.hold() == v1::Order::PAUSE ? "" : order.source();
    if (source != miner.source && !source.empty()) {
      miner.ready_at = now_ + start_;
      ++miner.starts;
    }
    miner.source = source;
    const v1::Report::Activity prepared = order.hold() == v1::Order::NONE ? v1::Report::HASHING : v1::Report::WAITING;
    const v1::Report::Activity wanted = now_ < miner.ready_at ? v1::Report::PREPARING : prepared;
    report.set_activity(source.empty() ? v1::Report::HELD : wanted);
    report.set_algorithm(now_ < miner.ready_at ? "" : source);
    report.set_job(std::ranges::find(kSources, source) - kSources.begin() + 1);
    if (miner.watts > 0) {
      report.mutable_sensors()->set_power_watts(watts());
      report.mutable_sensors()->set_energy_joules(joules);
    }
    v1::WorkerMessage message;
    *message.add_reports() = report;
    farm_.OnMessage(stream, message);
  }

  void Settle(const std::string& source, Outcome outcome, double work = 1) {
    const auto job = std::make_shared<Job>(Job{.work = works_[source], .source = source});
    farm_.OnOutcome({.job = job, .worker = 1, .receipt = {.work = work}}, outcome, "");
  }

  // The source of each card that hashes, and else its state.
  std::vector<std::string> Places() const {
    std::vector<std::string> places;
    for (const v1::FarmStatus farm = Snapshot(); const v1::WorkerStatus& worker : farm.workers()) {
      const v1::DeviceStatus& device = worker.devices(0);
      places.push_back(device.state() == "hashing" ? device.source() : device.state());
    }
    return places;
  }

  double Booked(double Money::* field) {
    farm_.CloseAccounts();
    double sum = 0;
    for (const Usage& usage : usages_) sum += usage.money.*field;
    return sum;
  }

  void RecordYield(const YieldRecord& record) override { yields_.push_back(record); }

  Seconds start_ = 3s;
  std::vector<Miner> miners_;
  std::map<std::string, std::shared_ptr<const JobTemplate>> works_;
  std::vector<YieldRecord> yields_;
};

TEST_F(ProfitFarm, LoneCardTriesEachAlgorithmAndTakesTheBest) {
  Begin(1);
  Run(10s);
  EXPECT_THAT(Device().why(), HasSubstr("on trial"));
  EXPECT_EQ(Device().offers(2).obstacle(), "not measured yet");
  Pays({0.01, 0.02, 0.015});
  Run(100s);
  const v1::DeviceStatus device = Device();
  EXPECT_EQ(std::tuple(device.source(), device.why()), std::tuple("gostd", "this source pays it best"));
  EXPECT_DOUBLE_EQ(device.offers(0).margin_per_day(), 7.6);
  EXPECT_DOUBLE_EQ(device.margin_per_day(), 17.6);
  EXPECT_DOUBLE_EQ(Snapshot().sources(1).revenue_per_day(), 20);
  EXPECT_DOUBLE_EQ(Snapshot().margin_per_day(), 17.6);
}

TEST_F(ProfitFarm, LargeFarmTriesThreeCardsOfAModelAndLendsWhatTheyShow) {
  Begin(30);
  Run(60s);
  EXPECT_EQ(std::ranges::count(yields_, "gostd", &YieldRecord::algorithm), 3);
  EXPECT_THAT(Places(), Each("vblake"));
  EXPECT_TRUE(Device(29).offers(1).lent());
}

TEST_F(ProfitFarm, ShortfallThatAnEarlierRunHasSeenStandsUntilProofsClearTheCard) {
  std::vector<YieldRecord> records;
  records.reserve(kSources.size());
  for (const std::string& algorithm : kSources)
    records.push_back({"rig1/gpu0", ", 0 GiB, ", algorithm, 900, 100, 3s, UnixTime(), 0.9});
  farm_.RecallMeasures(records, {}, {});
  Begin(1);
  miners_[0].honesty = 0.9;
  Run(35s);
  EXPECT_NEAR(Device().revenue_per_day(), 18, 0.01);
  miners_[0].honesty = 1;
  Run(200s);
  EXPECT_NEAR(Device().revenue_per_day(), 20, 0.01);
}

TEST_F(ProfitFarm, WhatAnEarlierRunHasLearntNeedsNoTrialUntilItIsAWeekOld) {
  std::vector<YieldRecord> records;
  records.reserve(kSources.size());
  for (const std::string& algorithm : kSources)
    records.push_back({"rig1/gpu0", ", 0 GiB, ", algorithm, 1000, 100, 3s, UnixTime() - 7 * kDay.count() + 60});
  farm_.RecallMeasures(records, {}, {});
  Begin(1);
  Run(50s);
  EXPECT_EQ(std::tuple(miners_[0].starts, miners_[0].source), std::tuple(1, "vblake"));
  Run(20s);
  EXPECT_THAT(Device().why(), HasSubstr("on trial"));
}

TEST_F(ProfitFarm, CardWithoutUuidGetsItsYieldsBackWithItsRigsName) {
  farm_.RecallMeasures({{"rig/gpu0", ", 0 GiB, ", "erc918", 900, 100, 3s, UnixTime()}}, {}, {});
  Begin(0);
  for (const StreamId stream : {1, 2}) {
    farm_.OnOpen(stream, "127.0.0.1:1", {.name = "rig"});
    farm_.OnMessage(stream, Hello(stream, "rig"));
    Report(stream, v1::Report::WAITING);
  }
  EXPECT_TRUE(Device(1).offers(0).lent());
  farm_.OnClose(1);
  Pass(1s);
  EXPECT_FALSE(Device().offers(0).lent());
}

TEST_F(ProfitFarm, TrialThatWasInterruptedIsMadeAgainButOneThatFailedWaits) {
  Begin(1);
  Run(10s);
  for (const SessionId session : {1, 2, 3}) farm_.OnJobsVoid(session);
  Run(5s);
  start_ = 1h;
  miners_[0].ready_at = now_ + start_;
  farm_.OnJob(
      {.work = works_["erc918"], .target = Uint256::Max() >> 60, .space = "new", .session = 4, .source = "erc918"});
  Run(10s);
  EXPECT_THAT(Device().why(), HasSubstr("on trial"));
  Run(5min);
  EXPECT_EQ(Device().why(), "it has not been measured yet");
}

TEST_F(ProfitFarm, StallJustAfterATrialDoesNotSpoilItsYield) {
  Begin(1);
  Run(100s);
  miners_[0].ready_at = now_ + 10s;
  Run(12s);
  EXPECT_EQ(Device().offers(2).hashes_per_second(), 1000);
}

TEST_F(ProfitFarm, CardThatStopsBeforeAllTrialsHaveEndedNeedNotRest) {
  Begin(4);  // The fourth tries gostd, and the first three go on to the rest.
  Pays({0, 0, 0.02});
  Run(110s);
  EXPECT_THAT(Places(), Each("vblake"));
}

TEST_F(ProfitFarm, CardStaysForItsDwellTime) {
  Begin(1);
  Run(100s);
  Pays({0.04, 0.01, 0.02});
  Run(5s);
  Pays({0.04, 0.08, 0.02});
  Run(590s);
  EXPECT_THAT(Places(), ElementsAre("erc918"));
  EXPECT_THAT(Device().why(), HasSubstr("it may move in 5 s"));
  now_ += 6s;  // The farm has yet to look at the card again.
  EXPECT_EQ(Device().why(), "it is about to move");
  Run(10s);
  EXPECT_THAT(Places(), ElementsAre("gostd"));
}

TEST_F(ProfitFarm, MoveMustPayForItsLostSecondsWithinTheDwellTime) {
  start_ = 20s;
  Begin(1, {.dwell = 100s});
  Run(150s);
  Pays({0.0245, 0.01, 0.02});  // 80 s of that give less than 100 s of the present pay.
  Run(1000s);
  EXPECT_THAT(Device().why(), HasSubstr("would not pay for itself"));
  Pays({0.03, 0.01, 0.02});
  Run(25s);
  EXPECT_THAT(Places(), ElementsAre("erc918"));
}

TEST_F(ProfitFarm, WobbleAroundATieMovesNoCardButASmallLeadThatLastsDoes) {
  Begin(1);
  Run(100s);
  const int starts = miners_[0].starts;
  std::mt19937 random(1);
  std::uniform_real_distribution wobble(0.98, 1.02);
  for (int reading = 0; reading < 48; ++reading) {
    Pays({0.02 * wobble(random), 0.02 * wobble(random), 0.02 * wobble(random)});
    Run(300s);
  }
  EXPECT_EQ(miners_[0].starts, starts);
  Pays({0.0206, 0.01, 0.02});
  Run(30min);
  EXPECT_THAT(Places(), ElementsAre("erc918"));
}

TEST_F(ProfitFarm, CardStopsAtOnceWhenAllLoseAndComesBack) {
  Begin(1, {.dwell = 60s, .overhead_watts = 25});
  Run(100s);
  Pays({0.01, 0.01, 0.02}, 7.5);  // It would just pay without the overhead.
  Run(2s);
  EXPECT_EQ(std::tuple(Device().state(), Device().why()), std::tuple("unprofitable", "every source would lose money"));
  Pays({0.03, 0.01, 0.02}, -0.1);
  Run(55s);
  EXPECT_THAT(Places(), ElementsAre("unprofitable"));
  Run(10s);
  EXPECT_THAT(Places(), ElementsAre("erc918"));
}

TEST_F(ProfitFarm, UnknownPriceNeverStopsACard) {
  Begin(1);
  Run(100s);
  const auto after = [this](const std::array<double, 3>& pays, std::optional<double> tariff) {
    Pays({0.001, 0.001, 0.0015});
    Run(601s);
    EXPECT_THAT(Places(), ElementsAre("unprofitable"));
    Pays(pays, tariff);
    Run(5s);
    return Places().front();
  };
  EXPECT_EQ(after({0.001, -1, 0.0015}, 1), "gostd");
  EXPECT_FALSE(Device().has_revenue_per_day());
  EXPECT_EQ(after({-1, -1, -1}, 1), "erc918");
  EXPECT_EQ(after({0.001, 0.001, 0.0015}, std::nullopt), "vblake");
  EXPECT_TRUE(Device().has_revenue_per_day() && !Device().has_margin_per_day());
}

TEST_F(ProfitFarm, CardWithoutASensorTakesTheBestRevenueAndIsLeftOutOfTheMargin) {
  Begin(1);
  miners_[0].watts = 0;
  Pays({1e-6, 2e-6, 1e-6});
  Run(110s);
  EXPECT_THAT(Places(), ElementsAre("gostd"));
  EXPECT_EQ(Device().offers(1).obstacle(), "no power sensor");
  EXPECT_TRUE(!Snapshot().has_margin_per_day() && Snapshot().devices_without_margin() == 1);
}

TEST_F(ProfitFarm, CardWaitsWhereItIsForTheFirstReadingOfTheFeeds) {
  Begin(1);
  Run(100s);
  farm_.SetPrices({.are_pending = true});
  Run(5s);
  EXPECT_THAT(Places(), ElementsAre("vblake"));
}

TEST_F(ProfitFarm, CardLeavesASourceWithoutAJobWithinItsDwellTime) {
  Begin(1);
  Run(100s);
  Pays({0.04, 0.03, 0.02});
  Run(5s);
  farm_.OnJobsVoid(1);
  Run(10s);
  EXPECT_THAT(Places(), ElementsAre("gostd"));
  EXPECT_EQ(Device().offers(0).obstacle(), "no job");
}

TEST_F(ProfitFarm, OperatorsMoveHoldsEvenAtALoss) {
  Begin(1);
  Run(100s);
  Pays({0, 0, 0});
  v1::MoveRequest request;
  request.mutable_selection()->set_worker("*");
  request.set_source("gostd");
  Must(farm_.Move(request));
  Run(10s);
  EXPECT_THAT(Places(), ElementsAre("gostd"));
}

TEST_F(ProfitFarm, MovesAndRestartsKeepToTheRamp) {
  Begin(10, {.dwell = 100s}, {.ramp = 100s});
  Run(300s);
  ASSERT_THAT(Places(), Each("vblake"));
  Pays({0.04, 0.01, 0.02});
  Run(10s);
  EXPECT_NEAR(std::ranges::count(Places(), "vblake"), 5, 1);
  Run(15s);
  EXPECT_THAT(Places(), Each("erc918"));
  Pays({0, 0, 0});
  Run(120s);
  Pays({0.04, 0.01, 0.02});
  Run(10s);
  EXPECT_NEAR(std::ranges::count(Places(), "ramping"), 5, 1);
}

TEST_F(ProfitFarm, PoolThatRejectsWorkIsWorthLessUntilItIsForgiven) {
  Begin(1);
  Run(100s);
  Pays({0.015, 0.01, 0.02});
  Settle("vblake", Outcome::kRejected);
  Run(5s);
  EXPECT_THAT(Places(), ElementsAre("vblake"));
  for (int share = 0; share < 200; ++share) Settle("vblake", share % 2 == 0 ? Outcome::kAccepted : Outcome::kRejected);
  Run(10s);
  EXPECT_THAT(Places(), ElementsAre("erc918"));
  EXPECT_NEAR(Snapshot().sources(2).accepted_ratio(), 120.0 / 221, 0.01);
  Run(4h);
  EXPECT_THAT(Places(), ElementsAre("vblake"));
}

TEST_F(ProfitFarm, CardThatProvesLessThanItClaimsIsValuedAtWhatItProves) {
  Begin(2);
  miners_[1].honesty = 0.8;
  Run(200s);
  EXPECT_DOUBLE_EQ(Device(0).revenue_per_day(), 20);
  EXPECT_DOUBLE_EQ(Device(1).revenue_per_day(), 16);
}

// By hashes for a joule, each would be the best on its own algorithm.
TEST_F(ProfitFarm, PowerCapGivesItsWattsToTheBestMarginForEachWatt) {
  Begin(2, {}, {.ramp = 0s, .power_cap = 1000});
  for (int card = 0; card < 2; ++card) {
    v1::MoveRequest request;
    request.mutable_selection()->set_worker(fmt::format("rig{}", card + 1));
    request.set_source(kSources[card]);
    Must(farm_.Move(request));
  }
  Run(60s);
  FarmSettings settings = farm_.Look().settings;
  settings.power_cap = 150;
  Pays({0.01, 0.02, 0});
  farm_.Adopt(settings);
  Run(30s);
  EXPECT_THAT(Places(), ElementsAre("power_cap", "gostd"));
  Pays({0.03, 0.02, 0});
  Run(150s);
  EXPECT_THAT(Places(), ElementsAre("erc918", "power_cap"));
}

TEST_F(ProfitFarm, MoneyIsBookedAtThePricesOfItsTime) {
  Begin(1, {.overhead_watts = 20});
  Run(100s);
  const double before = Booked(&Money::cost);
  Settle("vblake", Outcome::kAccepted, kDay.count());
  Run(30s);
  Pays({0.01, 0.01, 0.05}, -2);
  Settle("vblake", Outcome::kAccepted, kDay.count());
  Settle("gostd", Outcome::kAccepted, kDay.count());  // It comes late.
  Settle("gostd", Outcome::kStale, kDay.count());
  Settle("gostd", Outcome::kInvalid, kDay.count());
  Run(60s);
  EXPECT_DOUBLE_EQ(Booked(&Money::revenue), 0.08);
  EXPECT_DOUBLE_EQ(Booked(&Money::stale_loss), 0.01);
  EXPECT_NEAR(Booked(&Money::cost) - before, 120 * (30 - 2 * 60) / 3.6e6, 1e-12);
  EXPECT_NEAR(Snapshot().margin_today(), 0.08 - Booked(&Money::cost), 1e-9);
}

TEST_F(ProfitFarm, LostTimeIsBookedAtTheMarginThatItWouldHaveMade) {
  Begin(1);
  Run(100s);
  Report(1, v1::Report::TOO_HOT);
  now_ += 4s;
  Report(1, v1::Report::FAULTED);
  now_ += 2s;
  farm_.OnClose(1);
  now_ += 60s;
  farm_.CloseAccounts();
  const auto losses = Snapshot().losses_today();
  for (const auto& [cause, seconds] : {std::pair("heat", 4), {"fault", 2}, {"outage", 60}, {"hold", 0}}) {
    EXPECT_NEAR(losses.at(cause), 17.6 * seconds / kDay.count(), 1e-12) << cause;
  }
}

TEST_F(ProfitFarm, TodayGoesOnFromAnEarlierRunAndEndsAtMidnight) {
  const double midnight = std::floor(UnixTime() / kDay.count()) * kDay.count();
  farm_.RecallMeasures({}, {}, {{midnight - 3600, {{.margin = {100, true}}}}, {midnight, {{.margin = {7, true}}}}});
  EXPECT_EQ(Snapshot().margin_today(), 7);
  Pass(kDay);
  EXPECT_FALSE(Snapshot().has_margin_today());
}

TEST_F(ProfitFarm, PayOfOneAlgorithmSaysNothingOfAnother) {
  Begin(1);
  farm_.OnJob({.work = works_["gostd"], .target = Uint256::Max(), .space = "new", .session = 9, .source = "erc918"});
  EXPECT_FALSE(Snapshot().sources(0).has_pay());
}

}  // namespace
}  // namespace adit
