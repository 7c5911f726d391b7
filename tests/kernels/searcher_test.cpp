#include "kernels/runtime/searcher.h"

#include "tests/kernels/fake_engine.h"

namespace adit {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::uint64_t kOpenFilter = ~std::uint64_t{0};
constexpr std::uint64_t kRare = kOpenFilter >> 12;

Header AnyHeader() { return {Bytes(8, 7), 4}; }

Searcher Over(FakeKernel kernel, std::uint64_t launch_size = 10'000) {
  return {std::make_unique<FakeEngine>(std::move(kernel)), launch_size};
}

// A freak run of luck: every nonce from 3,000 to 13,000 wins.
Nonces Lucky(const Header& /*header*/, NonceRange range, std::uint64_t /*filter*/) {
  Nonces hits;
  for (std::uint64_t nonce = 3'000; nonce < 13'000; ++nonce) {
    if (range.Contains(nonce)) hits.push_back(nonce);
  }
  return hits;
}

TEST(Searcher, GivesTheSameHitsAtAnyLaunchSize) {
  for (const std::uint64_t size : {0, 1, 999, 5'000, 1'000'000}) {
    for (const std::uint64_t filter : {kOpenFilter >> 6, kOpenFilter}) {
      EXPECT_EQ(Must(Over(ToyKernel, size).FindAll(AnyHeader(), {77, 5'000}, filter)),
                ToyKernel(AnyHeader(), {77, 5'000}, filter));
    }
  }
}

TEST(Searcher, LaunchesNothingForAnEmptyRange) {
  EXPECT_EQ(Must(Over(ToyKernel).FindAll(AnyHeader(), {5, 0}, kOpenFilter)), Nonces());
}

TEST(Searcher, TakesWhatSuitsOneLaunch) {
  const auto taken = [](std::uint64_t size, std::uint64_t count, std::uint64_t filter) {
    return Must(Over(ToyKernel, size).Start(AnyHeader(), {0, count}, filter));
  };
  EXPECT_EQ(taken(1000, 10, 0), 10);
  EXPECT_EQ(taken(1000, kOpenFilter, 0), 1000);
  EXPECT_EQ(taken(kOpenFilter, kOpenFilter, 0), kMaxLaunchSize);
  EXPECT_EQ(taken(kOpenFilter, kOpenFilter, kOpenFilter), kMaxHitsPerLaunch / 4);
}

TEST(Searcher, LosesNoHitWhenBothLaunchesInFlightOverflow) {
  EXPECT_EQ(Must(Over(Lucky).FindAll(AnyHeader(), {0, 35'000}, kRare)), Lucky({}, {0, 35'000}, 0));
}

TEST(Searcher, SearchesAgainOnlyWhatACancelledLaunchCovered) {
  Searcher searcher = Over(Lucky);
  Must(searcher.Start(AnyHeader(), {0, 10'000}, kRare));
  searcher.Cancel();
  const Findings findings = Must(searcher.Finish());
  EXPECT_EQ(findings.searched, 5'000);
  EXPECT_EQ(findings.nonces, Lucky({}, {0, 5'000}, 0));
}

TEST(Searcher, FinishesWhatIsInFlightWhenToldToStop) {
  std::vector<std::uint64_t> searched;
  Must(Over(ToyKernel, 100).Search(AnyHeader(), {0, 1'000'000}, kRare, [&](const Findings& findings) {
    searched.push_back(findings.searched);
    return false;
  }));
  EXPECT_THAT(searched, ElementsAre(100, 100));
}

TEST(Searcher, CatchesAKernelThatReportsWhatCannotBe) {
  const auto error = [](const Nonces& hits) {
    return ErrorOf(Over([&](auto&&...) { return hits; }).FindAll(AnyHeader(), {100, 10'000}, kRare));
  };
  EXPECT_EQ(error({100, 10'099}), "no error");
  EXPECT_THAT(error({99}), HasSubstr("outside its range"));
  EXPECT_THAT(error({10'100}), HasSubstr("outside its range"));
  EXPECT_THAT(error({200, 300, 200}), HasSubstr("twice"));
  EXPECT_THAT(error(Nonces(kMaxHitsPerLaunch + 1, 100)), HasSubstr("impossibly many"));
}

TEST(Searcher, GivesUpOnAKernelThatIgnoresItsFilter) {
  const auto all_win = [](const Header& header, NonceRange range, auto) {
    return ToyKernel(header, range, kOpenFilter);
  };
  EXPECT_THAT(ErrorOf(Over(all_win, 50'000).FindAll(AnyHeader(), {0, 50'000}, kRare)), HasSubstr("impossibly many"));
}

}  // namespace
}  // namespace adit
