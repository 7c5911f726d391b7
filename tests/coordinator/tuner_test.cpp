// Tuning and power caps on cards with a curve. benchmarks/tuning.cpp says how near they come to the best.
#include "benchmarks/tuned_farm.h"
#include "tests/coordinator/farm_fixture.h"

namespace adit {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::Ge;
using testing::HasSubstr;
using testing::Le;
using Running = TunedFarm::Running;

v1::Clocks LimitOf(double watts) {
  v1::Clocks clocks;
  clocks.set_power_limit(watts);
  return clocks;
}

std::set<double> LimitsDuring(Seconds time, TunedFarm& farm, std::size_t card = 0) {
  std::set<double> limits;
  for (; time > 0s; time -= 1s) {
    farm.Run(1s);
    limits.insert(farm.cards()[card].limit());
  }
  return limits;
}

TEST(Tuner, ChangesNothingUnlessToldToAndAllowed) {
  TunedFarm idle(1);
  idle.Add({});
  idle.Run(60s);
  EXPECT_EQ(idle.cards()[0].next.clocks().ByteSizeLong(), 0);

  TunedFarm denied(1, {.clocks = {{"", LimitOf(150)}}, .tune = v1::TUNE_EFFICIENCY});
  denied.Add({.allows_clocks = false});
  denied.Run(60s);
  EXPECT_EQ(denied.cards()[0].next.clocks().ByteSizeLong(), 0);
  EXPECT_THAT(denied.Status().warnings(), ElementsAre(HasSubstr("--allow-clocks")));
}

TEST(Tuner, StaysWithinTheDefaultLimitAndTheGroupsAndInventsNoOffset) {
  for (const auto& [given, most] : {std::pair(220, 200), {110, 110}}) {
    TunedFarm farm(1, {.clocks = {{"default", LimitOf(given)}}, .tune = v1::TUNE_EFFICIENCY});
    farm.Add({});
    farm.Run(2s);
    EXPECT_THAT(LimitsDuring(6min, farm), AllOf(Each(AllOf(Ge(80), Le(most))), Contains(most)));
    EXPECT_EQ(farm.cards()[0].next.clocks().DebugString(), LimitOf(farm.cards()[0].limit()).DebugString());
  }
}

TEST(Tuner, OthersOfAModelWaitForTheFirstAndStartFromItsBest) {
  TunedFarm farm(1, {.tune = v1::TUNE_EFFICIENCY});
  for (const char* model : {"A", "A", "B"}) farm.Add({.model = model});
  farm.Run(30s);
  EXPECT_THAT((std::array{farm.StateOf(0), farm.StateOf(1), farm.StateOf(2)}),
              ElementsAre("searching", "waiting", "searching"));
  for (int second = 0; second < 900 && farm.StateOf(0) != "tuned"; ++second) {
    ASSERT_EQ(farm.StateOf(1), "waiting");
    farm.Run(1s);
  }
  farm.Run(3s);
  EXPECT_EQ(farm.cards()[1].limit(), farm.cards()[0].limit());

  farm.Run(10min);
  const v1::FarmStatus status = farm.Status();
  const Running& card = farm.cards()[0];
  EXPECT_NEAR(status.workers(0).devices(0).tuning().efficiency_ratio(), card.Rate() / card.Draw() / (5e7 / 200), 0.03);
  EXPECT_NEAR(status.tuning_watts_saved(), 600 - farm.Sum(&Running::Draw), 10);
}

TEST(Tuner, FollowsPricesAndOutlastsARestartWithoutSearching) {
  TunedFarm first(1, {.tune = v1::TUNE_PROFIT});
  first.Add({});
  first.Run(10min);

  TunedFarm farm(2, {.tune = v1::TUNE_PROFIT});
  farm.farm().RecallMeasures({}, {first.records().back()}, {});
  farm.Add({});
  std::vector<double> limits;
  for (const double tariff : {0.0, 0.5, 1.2}) {
    farm.SetPrices(DailyCost(200, 1) / 5e7, tariff);
    farm.Run(4s);
    EXPECT_EQ(farm.StateOf(0), "tuned");
    limits.push_back(farm.cards()[0].limit());
  }
  EXPECT_THAT(limits, ElementsAre(Ge(185), AllOf(Ge(145), Le(175)), Le(140)));
}

TEST(Tuner, CardWithoutUuidGetsItsCurveBackWithItsRigsName) {
  TunedFarm farm(1, {.tune = v1::TUNE_EFFICIENCY});
  farm.Add({}, {.name = "rig"});
  farm.Run(10min);
  farm.Add({}, {.name = "rig"});
  farm.Run(4s);
  EXPECT_EQ(farm.StateOf(1), "searching");
  farm.farm().OnClose(1);
  farm.Run(4s);
  EXPECT_EQ(farm.StateOf(0), "tuned");
}

TEST(Tuner, OtherClocksMakeItMeasureAgain) {
  TunedFarm farm(1, {.tune = v1::TUNE_EFFICIENCY});
  farm.Add({});
  farm.Run(10min);
  v1::Clocks offset;
  offset.set_core_offset(100);
  farm.Adopt({.clocks = {{"", offset}}, .tune = v1::TUNE_EFFICIENCY});
  farm.Run(5s);
  EXPECT_EQ(farm.StateOf(0), "searching");
}

TEST(Tuner, CardThatEarnsOnlyAtALowerLimitIsNotStopped) {
  TunedFarm farm(1, {.by_profit = true, .tune = v1::TUNE_PROFIT});
  farm.SetPrices(DailyCost(200, 1) / 5e7, 1.1);
  farm.Add({});
  farm.Run(20min);
  EXPECT_GT(farm.Status().margin_per_day(), 0);
  farm.SetPrices(DailyCost(200, 1) / 5e7, 1.5);
  farm.Run(60s);
  EXPECT_EQ(farm.Status().devices().at("unprofitable"), 1);
}

TEST(Tuner, CapLowersLimitsBeforeItStopsACard) {
  TunedFarm farm(1, {}, 400);
  for (int card = 0; card < 4; ++card) farm.Add({});
  for (int second = 0; second < 600; ++second) {
    farm.Run(1s);
    ASSERT_TRUE(second < 3 || (farm.Sum(&Running::Draw) <= 400 && farm.Status().devices().at("hashing") == 4))
        << second;
  }
  EXPECT_GT(farm.Sum(&Running::Draw), 385);

  farm.Adopt({}, 270);
  farm.Run(10s);
  EXPECT_EQ(farm.Status().devices().at("power_cap"), 1);
  EXPECT_LE(farm.Sum(&Running::Draw), 270);
  farm.Adopt({});
  farm.Run(10s);
  EXPECT_EQ(farm.Sum(&Running::Draw), 800);
  EXPECT_EQ(farm.cards()[0].next.clocks().ByteSizeLong(), 0);
}

TEST(Tuner, GroupsCapLeavesRoomForACardThatCannotBeSet) {
  TunedFarm farm(1, {.power_cap = 350});
  farm.Add({.allows_clocks = false});
  farm.Add({});
  farm.Run(10min);
  EXPECT_EQ(farm.cards()[0].Draw(), 200);
  EXPECT_THAT(farm.cards()[1].Draw(), AllOf(Ge(125), Le(150)));
}

TEST(Tuner, CapCountsACardThatRefusesItsLimitWithWhatItDraws) {
  TunedFarm farm(1, {}, 330);
  farm.Add({.refuses_limits = true});
  farm.Add({});
  farm.Run(10min);
  EXPECT_THAT(farm.Sum(&Running::Draw), AllOf(Ge(300), Le(330)));
}

class OverclockedFarm : public FarmTest {
 protected:
  void SetUp() override {
    GiveJob();
    clocks().set_overclocked(true);
    Join(1);
  }
  v1::ClockState& clocks() { return *reports_[1].mutable_clocks(); }
  void GoWrong() {
    reports_[1].set_wrong_hits(reports_[1].wrong_hits() + 10);
    Pass(1s);
    Report(1);
  }
};

TEST_F(OverclockedFarm, WrongHitsCostTheOverclockFirstAndOnlyThenAQuarantine) {
  GoWrong();
  GoWrong();
  EXPECT_EQ(told_[1]->orders(0).drop_overclock(), "over 1% of its hits are wrong");
  clocks().set_overclocked(false);
  clocks().set_overclock_losses(1);
  clocks().set_last_loss("under memory-offset 2000 MHz, why");
  reports_[1].set_failed_tests(1);
  GoWrong();
  EXPECT_EQ(std::tuple(Device().standing(), told_[1]->orders(0).drop_overclock()), std::tuple("good", ""));
  EXPECT_THAT(events_, ElementsAre("gpu0 of worker rig1 has lost its overclock: under memory-offset 2000 MHz, why"));
  GoWrong();
  EXPECT_EQ(Device().standing(), "quarantined");
}

TEST_F(OverclockedFarm, WorkerThatKeepsTheOverclockIsNotExcusedForLong) {
  for (int second = 0; second < 12; ++second) GoWrong();
  EXPECT_EQ(Device().standing(), "quarantined");
}

TEST_F(OverclockedFarm, RefusalIsAnEventOnceAndStaysText) {
  for (int second = 0; second < 4; ++second) {
    clocks().clear_refusals();
    if (second % 2 == 1) clocks().add_refusals("fan: no\x1b[2J");
    Report(1);
  }
  EXPECT_THAT(events_, ElementsAre("gpu0 of worker rig1 mines without a setting: fan: no?[2J"));
  EXPECT_THAT(Device().clock_problems(), ElementsAre("fan: no?[2J"));
}

}  // namespace
}  // namespace adit
