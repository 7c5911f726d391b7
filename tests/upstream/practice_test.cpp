// The practice pools against the real sessions: each was written from the protocol, and neither from the other.
#include <set>

#include "kernels/dataset/job_template.h"
#include "rehearsal/practice_pool.h"
#include "tests/support/expect.h"
#include "tests/upstream/practice_server.h"

namespace adit {
namespace {

class Practice : public testing::TestWithParam<std::tuple<const char*, int>> {
 protected:
  Practice() {
    pool_.house.extranonce_size = std::get<1>(GetParam());
    pool_.Open();
    rig_.Start();
  }

  Rig rig_{std::get<0>(GetParam()), {"pool:1"}, rehearsal::kPracticeUser};
  PracticeServer pool_{rig_};
};

TEST_P(Practice, TakesSharesFromAllOverTheSpace) {
  const Position stride = (rig_.job().work->size() - rig_.job().positions().start) / 21;
  for (int i = 0; i < 20; ++i) {
    rig_.Submit(rig_.Find());
    rig_.Lease(stride);
  }
  EXPECT_EQ(pool_.house.score.ToString(), "20 accepted, 0 stale, 0 duplicate, 0 invalid");
  EXPECT_EQ(rig_.outcomes[Outcome::kAccepted], 20);
}

TEST_P(Practice, RefusesRepeatedWrongAndStaleShares) {
  const Share good = rig_.Find();
  rig_.Submit(good);
  rig_.Submit(good);

  Share wrong = rig_.ShareAt(rig_.Lease(1).start);
  while (wrong.digest <= wrong.target()) wrong = rig_.ShareAt(rig_.Lease(1).start);
  wrong.digest = good.digest;
  rig_.Submit(wrong, 2s);

  rig_.Submit(rig_.Find(), 0s);
  pool_.rules->NewBlock();
  rig_.Run(2s);
  EXPECT_EQ(pool_.house.score.ToString(), "1 accepted, 1 stale, 1 duplicate, 1 invalid");
  EXPECT_EQ(rig_.outcomes[Outcome::kAccepted], 1);
  EXPECT_EQ(rig_.outcomes[Outcome::kStale], 1);
}

INSTANTIATE_TEST_SUITE_P(EachProtocol, Practice,
                         testing::Combine(testing::Values("erc918", "sha256d", "gostd", "vblake"),
                                          testing::Values(0, 2, 8)),
                         [](const auto& each) {
                           return fmt::format("{}_{}", std::get<0>(each.param), std::get<1>(each.param));
                         });

struct Case {
  const char* name;
  const char* algorithm;
  rehearsal::Dialect dialect;
  const char* url = "pool:1";
};

class DatasetPractice : public testing::TestWithParam<Case> {
 protected:
  DatasetPractice() {
    rig_.settings.algorithm = &Shrunken(GetParam().algorithm);
    pool_.emplace(rig_);
    pool_->house.dialect = GetParam().dialect;
    pool_->house.start_height = 29'996;  // both coins have an epoch from 30,000
    pool_->Open();
    rig_.Start();
  }

  Rig rig_{GetParam().algorithm, {GetParam().url}, rehearsal::kPracticeUser};
  std::optional<PracticeServer> pool_;
};

TEST_P(DatasetPractice, TakesSharesAcrossPeriodsAndAnEpoch) {
  std::set<std::uint32_t> epochs;
  for (int block = 0; block < 8; ++block) {
    const Share share = rig_.Find();
    epochs.insert(share.algorithm().chain->EpochAt(dataset::Input::Parse(share.input).height).number);
    rig_.Submit(share);
    pool_->rules->NewBlock();
    rig_.Run(1s);
  }
  EXPECT_EQ(pool_->house.score.ToString(), "8 accepted, 0 stale, 0 duplicate, 0 invalid");
  EXPECT_EQ(rig_.outcomes[Outcome::kAccepted], 8);
  EXPECT_EQ(epochs.size(), 2);
  EXPECT_THAT(rig_.events, testing::IsEmpty());
}

TEST_P(DatasetPractice, RefusesRepeatedWrongAndStaleShares) {
  const Share good = rig_.Find();
  rig_.Submit(good);
  rig_.Submit(good);
  Share weak = good;
  while (weak.digest <= weak.target()) weak = rig_.ShareAt(rig_.Lease(1).start);
  rig_.Submit(weak);
  rig_.Submit(rig_.Find(), 0s);
  pool_->rules->NewBlock();
  rig_.Run(1s);
  EXPECT_EQ(pool_->house.score.ToString(), "1 accepted, 1 stale, 1 duplicate, 1 invalid");

  Share wrong_mix = rig_.Find();
  wrong_mix.mix.back() ^= 1;
  rig_.Submit(wrong_mix);
  EXPECT_EQ(pool_->house.score.invalid, GetParam().dialect == rehearsal::Dialect::kEthereumStratum ? 1 : 2);
}

INSTANTIATE_TEST_SUITE_P(EachDialect, DatasetPractice,
                         testing::Values(Case{"kawpow", "kawpow", rehearsal::Dialect::kStratum},
                                         Case{"kawpow_proxy", "kawpow", rehearsal::Dialect::kEthProxy},
                                         Case{"proxy", "etchash", rehearsal::Dialect::kEthProxy},
                                         Case{"ethereum_stratum", "etchash", rehearsal::Dialect::kEthereumStratum},
                                         Case{"stratum", "etchash", rehearsal::Dialect::kStratum},
                                         Case{"getwork", "etchash", rehearsal::Dialect::kGetwork,
                                              "solo+http://node:1"}),
                         [](const auto& each) { return each.param.name; });

}  // namespace
}  // namespace adit
