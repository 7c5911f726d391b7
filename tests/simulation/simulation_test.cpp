// ADIT_SEEDS=100000 runs more seeds. ADIT_SEED=N replays one, with its log.
#include "tests/simulation/simulation.h"

#include <cstdlib>

#include "tests/support/expect.h"

namespace adit::simulation {
namespace {

std::optional<std::uint64_t> NumberInVariable(const char* name) {
  const char* const text = secure_getenv(name);
  return text == nullptr ? std::nullopt : std::optional<std::uint64_t>(std::stoull(text));
}

TEST(Simulation, KeepsEveryPromise) {
  const std::optional<std::uint64_t> only = NumberInVariable("ADIT_SEED");
  const std::uint64_t seeds = NumberInVariable("ADIT_SEEDS").value_or(only ? 1 : 500);
  Verdict sum;
  for (std::uint64_t seed = only.value_or(0); seed < only.value_or(0) + seeds; ++seed) {
    const Verdict verdict = Simulate(seed);
    EXPECT_EQ(verdict.broken_promise, "") << "ADIT_SEED=" << seed;
    sum.accepted += verdict.accepted;
    sum.quarantines += verdict.quarantines;
  }
  fmt::print("{} seeds: {} shares accepted, {} quarantines\n", seeds, sum.accepted, sum.quarantines);
  EXPECT_TRUE(only || (sum.accepted > 10 * seeds && sum.quarantines > seeds / 20));
}

// These seeds break a promise if a rig loses its leases when it takes its old name back.
TEST(Simulation, KeepsEveryPromiseToARigThatChangesItsName) {
  for (const std::uint64_t seed : {7024, 9055, 11995, 20178, 41303, 56948, 61047, 61656, 72947, 74383, 81472, 97153}) {
    EXPECT_EQ(Simulate(seed).broken_promise, "") << "ADIT_SEED=" << seed;
  }
}

TEST(Simulation, ReplaysFromItsSeed) {
  EXPECT_EQ(Simulate(7).trace, Simulate(7).trace);
  EXPECT_NE(Simulate(7).trace, Simulate(8).trace);
}

TEST(Simulation, CatchesABugPlantedAgainstEachPromise) {
  const std::vector<std::pair<Bug, std::string>> bugs = {
      {Bug::kForgetsCursors, "no position is leased twice"},
      {Bug::kSubmitsTwice, "a share is submitted at most once"},
      {Bug::kSubmitsToAnyPool, "a share goes only to the connection that issued its job"},
      {Bug::kDropsOutcomes, "every share has an outcome"},
      {Bug::kSendsBeforeWriting, "a block is on disk before it is sent"},
      {Bug::kForgetsSolutions, "a block that is on disk is sent until it is settled"},
      {Bug::kWaitsForSlowWorkers, "no worker delays another"},
      {Bug::kLosesOrders, "full rate within 5 s of reconnecting"},
      {Bug::kReloadsPoolsBeforeGroups, "wallets never mix"},
      {Bug::kLosesNewsOfPeers, "peers agree within 5 s of meeting"},
      {Bug::kPeersGoByTheirOwnClocks, "the newest decision holds"}};
  for (const auto& [bug, promise] : bugs) {
    std::uint64_t seed = 0;
    while (seed < 2000 && Simulate(seed, bug).broken_promise != promise) ++seed;
    EXPECT_LT(seed, 2000) << promise;
  }
}

// ADIT_CARDS=80000 simulates cards of a real one's rate, which takes minutes. The default has fewer and faster ones.
TEST(Simulation, FloodOfSharesReachesADistantPool) {
  const auto cards = static_cast<int>(NumberInVariable("ADIT_CARDS").value_or(400));
  const FloodVerdict flood = SimulateFlood({.cards = cards});
  fmt::print("{} cards found {} shares; {} reached the pool, {} of them stale, over {} connections; {} were sampled\n",
             cards, flood.found, flood.reached, flood.stale, flood.connections, flood.checked);
  EXPECT_GT(flood.found, 600 * 110);
  EXPECT_GE(flood.reached, 0.99 * static_cast<double>(flood.found));
  EXPECT_NEAR(flood.checked, 71 * 120, 71 * 10);  // half of the one thread
  EXPECT_GT(flood.suggestions, 0);
}

TEST(Simulation, SoDoesThatOfASingleRig) {
  const FloodVerdict flood = SimulateFlood({.cards = 8, .shares_per_second = 180});
  EXPECT_GT(flood.found, 180 * 110);
  EXPECT_GE(flood.reached, 0.99 * static_cast<double>(flood.found));
}

}  // namespace
}  // namespace adit::simulation
