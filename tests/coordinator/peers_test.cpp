#include "coordinator/peers/peers.h"

#include "coordinator/log_relay.h"
#include "monitoring/recent_log.h"
#include "tests/coordinator/farm_fixture.h"

namespace adit {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

// The fixture's farm is one of the two.
class TwoCoordinators : public FarmTest, public Failover::Listener {
 protected:
  struct Side {
    Side(TwoCoordinators& test, Farm& farm, bool is_private)
        : upstreams(nullptr, nullptr, test, farm),
          council(farm, upstreams, [this](const std::string& key) { shut_out.push_back(key); }),
          peers(council, std::bind_front(&TwoCoordinators::OnEvent, &test), {{"other:7918", is_private}}, true,
                test.now_) {}

    std::vector<std::string> shut_out;
    Upstreams upstreams;
    Council council;
    Peers peers;
  };

  explicit TwoCoordinators(bool is_private = true) : is_private_(is_private) {}
  Instant Now() const override { return now_; }
  void OnEvent(const v1::Event& event) override { FarmTest::OnEvent(event); }

  // Gives the number of calls.
  int Talk() {
    int calls = 0;
    do {
      const v1::PeerNews news = first_.peers.Call(0, now_);
      EXPECT_LT(news.ByteSizeLong(), kMaxMessageBytes);
      first_.peers.OnReply(0, second_.peers.Answer(news, {"first", is_private_}, now_), now_);
      ++calls;
    } while (first_.peers.IsDue(0) && calls < 100);
    return calls;
  }

  void EnrolBulkyRigs(int count) {
    v1::Decision decision;
    decision.set_enrolment(std::string(1000, 'x'));
    for (int rig = 0; rig < count; ++rig) {
      decision.set_worker(std::to_string(rig));
      ASSERT_TRUE(farm_.decisions().Make(decision, now_).ok());
    }
  }

  std::vector<v1::Unheard> Unheard() { return first_.peers.WhoLacks(farm_.decisions().last_number(), false).value(); }

  const bool is_private_;
  Farm other_{*this, *this, kRun + 1, {}};
  Side first_{*this, farm_, is_private_};
  Side second_{*this, other_, is_private_};
};

TEST_F(TwoCoordinators, PauseIsUnheardUntilThePeerHasAnswered) {
  Must(farm_.Steer({}, true));
  first_.peers.OnReply(0, Failure("it is down"), now_);
  ASSERT_THAT(Unheard(), SizeIs(1));
  EXPECT_THAT(Unheard()[0].reason(), HasSubstr("it is down"));
  Talk();
  EXPECT_THAT(Unheard(), IsEmpty());
  EXPECT_TRUE(other_.Look().Overview().paused());
  Must(other_.Steer({}, false));
  Talk();
  EXPECT_FALSE(Snapshot().paused());
  EXPECT_EQ(Talk(), 1);
}

TEST_F(TwoCoordinators, MoveThatOnesSettingsHaveEndedEndsAtBothOnceTheirSettingsAreAlike) {
  v1::Decision move;
  move.set_worker("rig1");
  move.set_move_to("etc");
  ASSERT_TRUE(farm_.decisions().Make(move, now_).ok());
  Talk();
  first_.peers.Adopt({{"source etc", 1}});
  farm_.Adopt({});
  Talk();
  EXPECT_EQ(other_.decisions().Find(move)->move_to(), "etc");
  first_.peers.Adopt({});
  Talk();
  EXPECT_EQ(other_.decisions().Find(move)->move_to(), "");
  EXPECT_EQ(Talk(), 1);
}

TEST_F(TwoCoordinators, LargeFarmIsToldInParts) {
  ASSERT_NO_FATAL_FAILURE(EnrolBulkyRigs(2000));
  EXPECT_GT(Talk(), 8);
  EXPECT_THAT(other_.decisions().by_number(), SizeIs(2000));
}

TEST_F(TwoCoordinators, FullRosterFitsInOneMessageBesideTheDecisions) {
  ASSERT_NO_FATAL_FAILURE(EnrolBulkyRigs(300));
  for (StreamId stream = 1; stream <= Roster::kMaxWorkers; ++stream) Join(stream);
  Talk();
  EXPECT_THAT(first_.peers.Call(0, now_).workers(), SizeIs(Roster::kMaxWorkers));
  EXPECT_THAT(other_.decisions().by_number(), SizeIs(300));
}

TEST_F(TwoCoordinators, RigsWithoutUuidsKeepTheirNamesAsTheyMoveToThePeer) {
  GiveJob();
  for (const StreamId stream : {1, 2}) {
    Join(stream, 1000, stream, "amd");
    Report(stream);
  }
  Talk();
  now_ += 1s;
  other_.Tick();
  for (const StreamId stream : {2, 1}) {
    other_.OnOpen(stream, "10.0.0.1:1");  // The peer sees them at another address.
    other_.OnMessage(stream, Hello(stream, "amd"));
  }
  std::map<std::string, std::optional<StreamId>> streams;
  for (const auto& [name, worker] : other_.Look().roster.by_name()) streams[name] = worker.stream;
  EXPECT_THAT(streams, ElementsAre(testing::Pair("amd", 1), testing::Pair("amd#2", 2)));
}

TEST_F(TwoCoordinators, QuarantineHoldsAtBothAndEndsAtEither) {
  GiveJob();
  Join(1);
  Report(1);
  reports_[1].set_failed_tests(1);
  Report(1, v1::Report::FAULTED);
  Talk();
  const Card& there = other_.Look().roster.by_name().at("rig1").cards[0];
  EXPECT_TRUE(there.standing.quarantine.IsQuarantined(now_ + 59s));
  v1::SteerRequest request;
  request.set_device("gpu0");
  Must(other_.Steer(request, false));
  Talk();
  now_ += 1ms;
  EXPECT_EQ(Device().standing(), "probation");
}

TEST_F(TwoCoordinators, RetirementAndRevocationAtTheStandbyHoldAtTheFirst) {
  GiveJob();
  Join(1);
  Report(1);
  farm_.OnClose(1);
  Talk();
  EXPECT_EQ(Must(other_.Retire("rig1")).workers(), 1);
  v1::Decision decision;
  decision.set_revoke("f00d");
  ASSERT_TRUE(other_.decisions().Make(decision, now_).ok());
  Talk();
  EXPECT_THAT(Snapshot().workers(), IsEmpty());
  EXPECT_THAT(first_.shut_out, ElementsAre("f00d"));
}

TEST_F(TwoCoordinators, DifferingSettingsAndALostPeerAreEventsAndOnlyOneNotifies) {
  first_.peers.Adopt({{"schedule", 1}, {"source rvn", 2}});
  second_.peers.Adopt({{"source rvn", 2}});
  Talk();
  Talk();
  v1::FarmStatus status;
  first_.peers.Describe(now_, status);
  EXPECT_THAT(status.peers(0).differences(), ElementsAre("schedule"));
  EXPECT_NE(first_.peers.DoesAnotherNotify(now_), second_.peers.DoesAnotherNotify(now_));
  now_ += Peers::kLostTime;
  first_.peers.Tick(now_);
  EXPECT_FALSE(second_.peers.DoesAnotherNotify(now_));
  Talk();
  EXPECT_THAT(events_, ElementsAre(HasSubstr("differs in schedule"), HasSubstr("differs in schedule"),
                                   HasSubstr("cannot be reached"), HasSubstr("in touch again")));
}

class TwoInTheOpen : public TwoCoordinators {
 protected:
  TwoInTheOpen() : TwoCoordinators(false) {}
};

TEST_F(TwoInTheOpen, PassOnAllButLogins) {
  Must(farm_.Steer({}, true));
  v1::Switch made;
  made.mutable_pools()->add_pools()->set_password("secret");
  first_.council.OnSwitch(made, now_);
  Talk();
  EXPECT_THAT(other_.decisions().by_number(), SizeIs(1));
  EXPECT_TRUE(other_.Look().Overview().paused());
  ASSERT_THAT(Unheard(), SizeIs(1));
  EXPECT_THAT(Unheard()[0].reason(), HasSubstr("mutual TLS"));
}

TEST(Logs, AreBoundedCleanedAndComeOnlyFromTheWorkerThatWasAsked) {
  RecentLog log;
  for (int line = 1; line <= 1500; ++line) log.Add(fmt::format("{}{:<2000}", line, ""));
  LogRelay relay;
  std::vector<StatusOr<v1::Log>> answers;
  const auto ask = [&] {
    return relay.Ask(7, 400, [&](const StatusOr<v1::Log>& answer) { answers.push_back(answer); }, Instant());
  };
  v1::Log page = log.Answer(ask()->log_queries(0));
  EXPECT_LT(page.ByteSizeLong(), 35'000);
  page.add_lines("\x1b[2J");
  relay.OnAnswer(8, page);
  EXPECT_THAT(answers, IsEmpty());
  relay.OnAnswer(7, page);
  const auto& lines = answers.at(0)->lines();
  EXPECT_THAT(std::vector({lines[0], lines[1].substr(0, 4), *lines.rbegin()}),
              ElementsAre("(100 lines are missing here)", "501 ", "?[2J"));

  for (int i = 0; i < kMaxLogQueries; ++i) EXPECT_TRUE(ask());
  EXPECT_FALSE(ask());
  relay.Tick(Instant(6s));
  EXPECT_THAT(ErrorOf(answers.back()), HasSubstr("does not answer"));
}

}  // namespace
}  // namespace adit
