#include "coordinator/farm/keys.h"
#include "coordinator/metrics.h"
#include "tests/coordinator/farm_fixture.h"

namespace adit {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class Fleet : public FarmTest {
 protected:
  struct Rig {
    std::string name;
    std::vector<std::string> cards;  // their UUIDs; an empty one is the CPU
    bool ephemeral = false;
    std::string address = "10.0.0.1:1";
    OwnKey key;
  };

  Fleet() { GiveJob(); }

  v1::WorkerMessage HelloOf(const Rig& rig, std::uint64_t instance) {
    v1::WorkerMessage message = Hello(instance, rig.name);
    v1::Hello& hello = *message.mutable_hello();
    hello.set_ephemeral(rig.ephemeral);
    (*hello.mutable_labels())["owner"] = "us";
    v1::DeviceInfo card = hello.devices(0);
    hello.clear_devices();
    for (const std::string& uuid : rig.cards) {
      card.set_id(uuid.empty() ? "cpu" : fmt::format("gpu{}", hello.devices_size()));
      card.set_uuid(uuid);
      *hello.add_devices() = card;
    }
    return message;
  }

  // Its first card hashes.
  StreamId Start(const Rig& rig) {
    ++last_stream_;
    farm_.OnOpen(last_stream_, rig.address, rig.key);
    farm_.OnMessage(last_stream_, HelloOf(rig, last_stream_));
    reports_[last_stream_].set_run(kRun);
    reports_[last_stream_].set_algorithm("erc918");
    Report(last_stream_);
    return last_stream_;
  }

  void Leave(StreamId stream, bool moving = false) {
    v1::WorkerMessage goodbye;
    goodbye.set_leaving(true);
    goodbye.set_moving(moving);
    farm_.OnMessage(stream, goodbye);
  }

  void Wait(Seconds time) {
    for (Seconds passed{}; passed < time; passed += 1s) Pass(1s);
  }

  void Pause(const std::string& worker, const std::string& device = "") {
    v1::SteerRequest request;
    request.set_device(device);
    request.set_worker(worker);
    Must(farm_.Steer(request, true));
  }

  static std::vector<std::string> CardsIn(const Farm& farm) {
    v1::FarmStatus status;
    for (bool more = true; more;) more = farm.Look().DescribeWorkers(status);
    std::vector<std::string> cards;
    for (const v1::WorkerStatus& worker : status.workers()) {
      for (const v1::DeviceStatus& card : worker.devices()) {
        cards.push_back(
            fmt::format("{} {} {} {}", worker.name(), card.id(), card.uuid(), worker.lost() ? "lost" : card.state()));
      }
    }
    return cards;
  }
  std::vector<std::string> AllCards() const { return CardsIn(farm_); }

  double Booked(DeviceState state) {
    farm_.CloseAccounts();
    double seconds = 0;
    for (const Usage& usage : usages_) seconds += usage.totals.seconds[static_cast<std::size_t>(state)].count();
    return seconds;
  }

  Stall LastStall(Instant /*now*/) const override { return stall_; }

  Stall stall_;
  StreamId last_stream_ = 0;
};

TEST_F(Fleet, RigThatHasMinedIsMissedHoweverItWentAndForAsLongAsItTakes) {
  farm_.OnClose(Start({"crashed", {"a"}}));
  Leave(Start({"stopped", {"b"}}));
  EXPECT_THAT(AllCards(), ElementsAre("crashed gpu0 a offline", "stopped gpu0 b offline"));
  Wait(1h);
  EXPECT_THAT(AllCards(), ElementsAre("crashed gpu0 a lost", "stopped gpu0 b lost"));
  Start({"stopped", {"b"}});
  EXPECT_THAT(events_, ElementsAre(HasSubstr("crashed is lost: it went without a word"),
                                   HasSubstr("stopped is lost: it was shut down"), "worker stopped is back"));
  EXPECT_DOUBLE_EQ(Snapshot().seconds_today().at("offline"), 2 * 3600);
  EXPECT_DOUBLE_EQ(Device(1).seconds().at("offline"), 3600);
  EXPECT_DOUBLE_EQ(Booked(DeviceState::kOffline), 2 * 3600);
}

TEST_F(Fleet, NextRunExpectsItUntilItIsRetired) {
  Start({"rig1", {"a"}});
  farm_.OnClose(Start({"rig2", {"b"}}));
  EXPECT_THAT(ErrorOf(farm_.Retire("rig1")), HasSubstr("stop it first"));
  EXPECT_THAT(ErrorOf(farm_.Retire("barn*")), HasSubstr("no worker"));
  const v1::RetireReply reply = Must(farm_.Retire("rig*"));
  EXPECT_EQ(std::tuple(reply.workers(), reply.connected()), std::tuple(1, 1));

  Farm next(*this, *this, kRun + 1, {});
  next.Recall(Stored(), {});
  now_ += Attendance::kGatheringTime - 2s;
  next.Tick();
  EXPECT_THAT(CardsIn(next), ElementsAre("rig1 gpu0 a offline"));
  now_ += 3s;
  next.Tick();
  EXPECT_THAT(CardsIn(next), ElementsAre("rig1 gpu0 a lost"));
}

TEST_F(Fleet, PodsAreNeverMissedAndLeaveNothing) {
  const StreamId replaced = Start({"pod-1", {"a"}, true});
  const StreamId successor = Start({"pod-2", {"a"}, true});
  farm_.OnClose(replaced);
  Leave(successor);
  farm_.OnOpen(9, "");
  farm_.OnMessage(9, HelloOf({"pod-3", {"b"}, true}, 9));
  farm_.OnClose(9);
  EXPECT_THAT(RenderMetrics(Snapshot(), true), Not(HasSubstr("pod-")));
  Wait(16min);
  EXPECT_THAT(events_, IsEmpty());
  EXPECT_THAT(Stored(), IsEmpty());
  EXPECT_THAT(farm_.Look().roster.by_name(), IsEmpty());
  EXPECT_EQ(Booked(DeviceState::kOffline), 0);
}

TEST_F(Fleet, CardThatIsGoneAfterARebootStaysMissingUntilItIsBackOrRetired) {
  Leave(Start({"rig", {"a", "b", "c"}}));
  Leave(Start({"rig", {"b", "c"}}));
  const StreamId stream = Start({"rig", {"b", "c"}});
  EXPECT_THAT(AllCards(), ElementsAre("rig gpu0 b hashing", "rig gpu1 c preparing", "rig was-gpu0 a missing"));
  EXPECT_THAT(events_, ElementsAre(HasSubstr("was-gpu0 of worker rig is missing")));
  Wait(2s);
  EXPECT_DOUBLE_EQ(Booked(DeviceState::kMissing), 2);
  Leave(stream);
  Leave(Start({"rig", {"a", "b", "c"}}));
  EXPECT_EQ(events_.back(), "gpu0 of worker rig is mining again");

  Start({"rig", {"a", "new"}});
  EXPECT_THAT(AllCards(), testing::SizeIs(3));
  EXPECT_EQ(Must(farm_.Retire("rig")).missing_devices(), 1);
  Farm next(*this, *this, kRun + 1, {});
  next.Recall(Stored(), {});
  EXPECT_THAT(CardsIn(next), ElementsAre("rig gpu0 a offline", "rig gpu1 new offline"));
}

TEST_F(Fleet, RigThatIsRenamedOrGivesACardAwayIsNotMissedForIt) {
  Leave(Start({"old", {"a"}}));
  Leave(Start({"giver", {"b", "c"}}));
  Start({"new", {"a", "c"}});
  Wait(1s);
  EXPECT_THAT(AllCards(), ElementsAre("giver gpu0 b offline", "new gpu0 a hashing", "new gpu1 c preparing"));
  EXPECT_THAT(events_, ElementsAre(HasSubstr("old is retired")));
}

TEST_F(Fleet, PauseFollowsTheCardInWhateverOrderNamesakesJoin) {
  const Rig first{"rig", {"a"}};
  const Rig second{.name = "rig", .cards = {"b"}, .address = "10.0.0.2:1"};
  const std::array streams = {Start(first), Start(second)};
  Pause("rig#2");
  for (const StreamId stream : streams) Leave(stream);
  Start({.name = "rig", .cards = {"c"}, .address = "10.0.0.3:1"});
  Start(second);
  Start(first);
  EXPECT_THAT(AllCards(), ElementsAre("rig gpu0 a hashing", "rig#2 gpu0 b paused", "rig#3 gpu0 c hashing"));
}

TEST_F(Fleet, RigKeepsItsNameWithANewCardAndBeforeItsOldLinkHasDied) {
  Leave(Start({"rig", {"a"}}));
  const StreamId old = Start({"rig", {"b"}});
  Wait(3s);
  Start({"rig", {"b"}});
  EXPECT_THAT(AllCards(), ElementsAre("rig gpu0 b hashing"));
  EXPECT_THAT(dropped_[old], HasSubstr("a new run"));
}

TEST_F(Fleet, RigThatRestartsFasterThanItsOldLinkDiesStaysPausedAndGetsItsNameBack) {
  const StreamId old = Start({"rig", {"a"}});
  Pause("rig");
  Start({"rig", {"a"}});
  EXPECT_THAT(AllCards(), ElementsAre("rig gpu0 a paused", "rig#2 gpu0 a paused"));
  farm_.OnClose(old);
  Wait(1s);
  EXPECT_THAT(AllCards(), ElementsAre("rig gpu0 a paused"));
  EXPECT_THAT(events_, IsEmpty());
}

TEST_F(Fleet, RigKeepsItsLinkAndItsLeasesWhenItGetsItsNameBack) {
  const StreamId old = Start({"rig", {"a"}});
  const StreamId twin = Start({"rig", {"a"}});
  const v1::Lease lease = granted_.back();
  farm_.OnClose(old);
  Wait(1s);
  Hit(twin, 1, lease.id(), Search(lease, true));
  FinishChecks();
  EXPECT_THAT(dropped_, IsEmpty());
  ASSERT_EQ(submitted_.size(), 1);
  EXPECT_EQ(submitted_[0].receipt.worker, "rig");
}

TEST_F(Fleet, RigThatGetsItsNameBackIsExpectedWithAllItsCards) {
  const StreamId old = Start({"rig", {"a", "b"}});
  const StreamId twin = Start({"rig", {"a"}});
  farm_.OnClose(old);
  Wait(1s);
  EXPECT_THAT(AllCards(), ElementsAre("rig gpu0 a hashing", "rig gpu1 b missing"));
  farm_.OnClose(twin);
  Wait(120s);
  EXPECT_THAT(events_, testing::Contains(HasSubstr("has not come back")));
}

TEST_F(Fleet, ResumptionOfASecondRunStandsOnceItHasTheName) {
  const StreamId old = Start({"rig", {"a"}});
  Pause("rig");
  const StreamId twin = Start({"rig", {"a"}});
  v1::SteerRequest request;
  request.set_worker("rig#2");
  Must(farm_.Steer(request, false));
  farm_.OnClose(old);
  Wait(1s);
  farm_.OnClose(twin);
  Start({"rig", {"a"}});
  EXPECT_THAT(AllCards(), ElementsAre("rig gpu0 a hashing"));
}

TEST_F(Fleet, TimeOfASecondRunIsBookedUnderTheNameThatItHadThen) {
  const StreamId old = Start({"rig", {"a"}});
  Start({"rig", {"a"}});
  farm_.OnClose(old);
  Wait(2s);
  farm_.CloseAccounts();
  std::map<std::string, Seconds> hashed;
  for (const Usage& usage : usages_) {
    hashed[usage.worker] += usage.totals.seconds[static_cast<std::size_t>(DeviceState::kHashing)];
  }
  EXPECT_THAT(hashed, ElementsAre(std::pair("rig", 1s), std::pair("rig#2", 1s)));
}

TEST_F(Fleet, SecondRunThatHasFallenSilentDoesNotTakeTheName) {
  const StreamId first = Start({"rig", {"a"}});
  Start({"rig", {"a"}});
  Wait(3s);
  Report(first);
  farm_.OnClose(first);
  Wait(1s);
  EXPECT_THAT(AllCards(), ElementsAre("rig gpu0 a offline", testing::StartsWith("rig#2 gpu0 a")));
}

TEST_F(Fleet, OnlyOneOfTwoFurtherRunsGetsTheName) {
  const StreamId old = Start({"rig", {"a"}});
  const StreamId second = Start({"rig", {"a"}});
  Start({"rig", {"a"}});
  farm_.OnClose(old);
  Wait(1s);
  EXPECT_THAT(AllCards(), ElementsAre("rig gpu0 a hashing", "rig#3 gpu0 a hashing"));
  farm_.OnClose(second);
  Wait(1s);
  EXPECT_THAT(AllCards(), ElementsAre("rig gpu0 a hashing"));
}

TEST_F(Fleet, RigThatRestartsTwiceAtANewAddressKeepsItsName) {
  const StreamId old = Start({"rig", {"a"}});
  farm_.OnClose(Start({.name = "rig", .cards = {"a"}, .address = "10.0.0.2:1"}));
  farm_.OnClose(old);
  Start({.name = "rig", .cards = {"a"}, .address = "10.0.0.2:1"});
  Wait(1s);
  EXPECT_THAT(AllCards(), ElementsAre("rig gpu0 a hashing"));
}

TEST_F(Fleet, CloneThatGetsTheNameOfASecondRunStaysARigOfItsOwn) {
  const StreamId old = Start({"rig", {"a"}});
  farm_.OnClose(Start({"rig", {"a"}}));
  Start({.name = "rig", .cards = {"b"}, .address = "10.0.0.2:1"});
  farm_.OnClose(old);
  Wait(1s);
  EXPECT_THAT(AllCards(), ElementsAre("rig gpu0 a offline", "rig#2 gpu0 b hashing"));
}

TEST_F(Fleet, SecondUseOfAnOwnKeyEscapesNoPauseAndIsNeverMissed) {
  const OwnKey key{.name = "acme"};
  Start({.name = "one", .cards = {"a"}, .key = key});
  Pause("acme");
  const StreamId twin = Start({.name = "two", .cards = {"b"}, .key = key});
  EXPECT_THAT(AllCards(), ElementsAre("acme gpu0 a paused", "acme#2 gpu0 b paused"));
  farm_.OnClose(twin);
  EXPECT_THAT(AllCards(), ElementsAre("acme gpu0 a paused"));
}

TEST_F(Fleet, CpuNeitherStandsInForACardNorIsMissed) {
  farm_.OnClose(Start({"rig", {"a", "b"}}));
  farm_.OnClose(Start({"rig", {"a", ""}}));
  Start({"rig", {"a"}});
  EXPECT_THAT(AllCards(), ElementsAre("rig gpu0 a hashing", "rig gpu1 b missing"));
}

TEST_F(Fleet, PauseOfOneCardFollowsItWhenTheRigNumbersItsCardsAnew) {
  const StreamId first = Start({"rig", {"a", "b", "c"}});
  Pause("rig", "gpu1");
  farm_.OnClose(first);
  Start({"rig", {"b", "c"}});
  EXPECT_THAT(AllCards(), ElementsAre("rig gpu0 b paused", "rig gpu1 c preparing", "rig was-gpu0 a missing"));
}

TEST_F(Fleet, PodThatBorrowsTheCardOfALostRigDoesNotRetireIt) {
  farm_.OnClose(Start({"rig", {"a"}}));
  Leave(Start({.name = "pod", .cards = {"a"}, .ephemeral = true}));
  Wait(2min);
  EXPECT_THAT(AllCards(), ElementsAre("rig gpu0 a lost"));
}

TEST_F(Fleet, TimeInWhichTheCoordinatorStoodStillIsOffline) {
  Start({"rig", {"a"}});
  stall_ = {now_ + 1s, now_ + 41s};
  now_ += 42s;
  EXPECT_DOUBLE_EQ(Booked(DeviceState::kHashing), 2);
  EXPECT_DOUBLE_EQ(Booked(DeviceState::kOffline), 40);
}

TEST_F(Fleet, PodAtAPeerCanBePausedByItsName) {
  farm_.SetPresence({.has_peers = true, .peers_in_touch = 1, .workers = {{PeerPresence::HashOf("pod"), 1}}});
  Pause("pod");
  Start({.name = "pod", .cards = {"a"}, .ephemeral = true});
  EXPECT_THAT(AllCards(), ElementsAre("pod gpu0 a paused"));
}

TEST_F(Fleet, RigAtAPeerIsNeitherMissedNorBookedHere) {
  farm_.SetPresence({.has_peers = true, .peers_in_touch = 1, .workers = {{PeerPresence::HashOf("rig"), 1}}});
  Leave(Start({"rig", {"a"}}), /*moving=*/true);
  Wait(2min);
  EXPECT_THAT(AllCards(), IsEmpty());
  EXPECT_EQ(Booked(DeviceState::kOffline), 0);
  farm_.SetPresence({.has_peers = true, .peers_in_touch = 1});
  Wait(12s);
  EXPECT_THAT(AllCards(), ElementsAre("rig gpu0 a lost"));
}

TEST_F(Fleet, RigWithoutUuidsThatRestartsKeepsItsNameThoughAPeerStillListsIt) {
  farm_.SetPresence({.has_peers = true, .peers_in_touch = 1, .workers = {{PeerPresence::HashOf("rig"), 1}}});
  Leave(Start({"rig", {""}}), /*moving=*/true);
  Wait(1s);
  Start({.name = "rig", .cards = {""}, .address = "10.0.0.2:1"});
  EXPECT_THAT(AllCards(), ElementsAre("rig#2 cpu  hashing"));
  Start({"rig", {""}});
  EXPECT_THAT(AllCards(), ElementsAre("rig cpu  hashing", "rig#2 cpu  hashing"));
}

TEST_F(Fleet, RigThatMovesToAStandbyWhichIsNoPeerIsNotMissed) {
  Leave(Start({"rig", {"a"}}), /*moving=*/true);
  Wait(2min);
  Farm next(*this, *this, kRun + 1, {});
  next.Recall(Stored(), {});
  EXPECT_THAT(CardsIn(next), IsEmpty());
  EXPECT_THAT(events_, IsEmpty());
}

TEST_F(Fleet, OwnKeyFixesNameAndLabelsAndTakesNoOtherRigsPlace) {
  Leave(Start({"ours", {"a"}}));
  Start({.name = "ours", .cards = {"a"}, .key = {"f00d", "theirs", {{"owner", "acme"}}}});
  Wait(1s);
  EXPECT_THAT(AllCards(), ElementsAre("ours gpu0 a offline", "theirs gpu0 a hashing"));
  EXPECT_EQ(Snapshot().workers(1).labels().at("owner"), "acme");

  v1::RevokeRequest request;
  request.set_worker("theirs");
  EXPECT_THAT(Must(RevokeKeys(request, farm_.decisions(), *this)), ElementsAre("f00d"));
  request.set_worker("ours");
  EXPECT_THAT(ErrorOf(RevokeKeys(request, farm_.decisions(), *this)), HasSubstr("a key of its own"));
}

TEST_F(Fleet, RestartGoesOnceToTheCardsThatItSelects) {
  const StreamId stream = Start({"rig", {"a", "b"}});
  v1::Selection selection;
  EXPECT_THAT(ErrorOf(farm_.Restart(selection)), HasSubstr("select the cards"));
  selection.set_device("1");
  EXPECT_EQ(Must(farm_.Restart(selection)), 1);
  EXPECT_EQ(std::exchange(told_[stream], v1::CoordinatorMessage())->restart_devices(), 0b10);
  Wait(2s);
  EXPECT_EQ(told_[stream]->restart_devices(), 0);
}

}  // namespace
}  // namespace adit
