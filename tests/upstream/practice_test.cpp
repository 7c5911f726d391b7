// The practice pools against the real sessions: each was written from the protocol, and neither from the other.
#include "rehearsal/practice_pool.h"
#include "tests/support/expect.h"
#include "tests/upstream/world.h"

namespace adit {
namespace {

using rehearsal::Client;

class Practice : public testing::TestWithParam<std::tuple<const char*, int>> {
 protected:
  Practice() {
    Server& server = rig_.server(1);
    server.on_post = [this](const Json& request) {
      const HttpServer::Response response = rules_->Answer({"POST", "/", "application/json", WriteJson(request)});
      return HttpReply{response.status, response.body};
    };
    server.on_open = [this](const Line& /*line*/) { rules_->OnOpen(0); };
    server.on_line = [this](const Line& /*line*/, const Json& message) { rules_->OnLine(0, WriteJson(message)); };
    rig_.Start();
  }

  Rig rig_{std::get<0>(GetParam()), {"pool:1"}, rehearsal::kPracticeUser};
  rehearsal::House house_{
      .algorithm = *rig_.settings.algorithm,
      .share_bits = 3,
      .extranonce_size = std::get<1>(GetParam()),
      .random = std::mt19937_64(3),
      .unix_time = [this] { return rig_.unix_time; },
      .send = [this](Client client,
                     std::string_view line) { rig_.server(1).lines.at(client).SayText(std::string(line)); }};
  const std::unique_ptr<rehearsal::Rules> rules_ = RulesFor(house_);
};

TEST_P(Practice, TakesSharesFromAllOverTheSpace) {
  const Position stride = (rig_.job().work->size() - rig_.job().positions().start) / 21;
  for (int i = 0; i < 20; ++i) {
    rig_.Submit(rig_.Find());
    rig_.Lease(stride);
  }
  EXPECT_EQ(house_.score.ToString(), "20 accepted, 0 stale, 0 duplicate, 0 invalid");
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
  rules_->NewBlock();
  rig_.Run(2s);
  EXPECT_EQ(house_.score.ToString(), "1 accepted, 1 stale, 1 duplicate, 1 invalid");
  EXPECT_EQ(rig_.outcomes[Outcome::kAccepted], 1);
  EXPECT_EQ(rig_.outcomes[Outcome::kStale], 1);
}

INSTANTIATE_TEST_SUITE_P(EachProtocol, Practice,
                         testing::Combine(testing::Values("erc918", "sha256d", "gostd", "vblake"),
                                          testing::Values(0, 2, 8)),
                         [](const auto& each) {
                           return fmt::format("{}_{}", std::get<0>(each.param), std::get<1>(each.param));
                         });

}  // namespace
}  // namespace adit
