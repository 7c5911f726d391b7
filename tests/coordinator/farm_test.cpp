#include "coordinator/farm/farm.h"

#include <deque>
#include <random>

#include "coordinator/metrics.h"
#include "kernels/erc918/job_template.h"
#include "proto/messages.h"
#include "tests/support/expect.h"

namespace adit {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

constexpr std::uint64_t kRun = 42;

// Each worker has one device, and its stream has the number of its instance unless a test says otherwise.
class FarmTest : public testing::Test, public Farm::Effects {
 protected:
  void Send(StreamId stream, const v1::CoordinatorMessage& message) override {
    Coalesce(told_[stream], message);
    for (const v1::Lease& lease : message.leases()) granted_.push_back(lease);
  }
  void Disconnect(StreamId stream, const Status& why) override { dropped_[stream] = Reason(why); }
  void Check(Share share) override { in_check_.push_back(std::move(share)); }
  void Submit(const Share& share) override { submitted_.push_back(share); }

  void GiveJob(const Uint256& target = Uint256::Max() >> 1, bool voids = true, const Uint256& block_target = {}) {
    farm_.OnJob({.work = erc918::MakeTemplate(Bytes(erc918::kInputSize, ++jobs_), erc918::Layout::kStandard),
                 .target = target,
                 .block_target = block_target,
                 .space = "one",
                 .voids_earlier = voids,
                 .session = 1},
                now_);
  }

  static v1::WorkerMessage Hello(std::uint64_t instance, const std::string& name) {
    v1::WorkerMessage message;
    message.mutable_hello()->set_protocol(kProtocolVersion);
    message.mutable_hello()->set_instance(instance);
    message.mutable_hello()->set_name(name);
    message.mutable_hello()->add_devices()->set_id("gpu0");
    return message;
  }

  void Join(StreamId stream, std::uint64_t rate = 1000, std::uint64_t instance = 0, const std::string& name = "") {
    farm_.OnOpen(stream, "127.0.0.1:1", now_);
    instance = instance == 0 ? stream : instance;
    farm_.OnMessage(stream, Hello(instance, name.empty() ? fmt::format("rig{}", instance) : name), now_);
    reports_[stream].set_algorithm("erc918");
    reports_[stream].set_tuned_hashes_per_second(rate);
    reports_[stream].set_run(kRun);
    Report(stream, v1::Report::WAITING);
  }

  void Report(StreamId stream, v1::Report::Activity activity = v1::Report::HASHING, std::uint64_t hashes = 0) {
    v1::Report& report = reports_[stream];
    report.set_activity(activity);
    report.set_job(jobs_);
    report.set_hashes(report.hashes() + hashes);
    report.set_microseconds(static_cast<std::uint64_t>(now_.time_since_epoch() / 1us));
    v1::WorkerMessage message;
    *message.add_reports() = report;
    farm_.OnMessage(stream, message, now_);
  }

  // The first position of the lease whose hash meets its target, or misses it.
  Position Search(const v1::Lease& lease, bool meets) const {
    const auto work = erc918::MakeTemplate(Bytes(erc918::kInputSize, jobs_), erc918::Layout::kStandard);
    Position position = FromMessage(lease.start());
    while ((work->algorithm().hash(work->InputAt(position)) < TargetOf(lease)) != meets) ++position;
    return position;
  }

  void Hit(StreamId stream, std::uint64_t number, std::uint64_t lease, Position position, std::uint64_t run = kRun) {
    v1::WorkerMessage message;
    v1::Hit& hit = *message.add_hits();
    hit.set_number(number);
    hit.set_run(run);
    hit.set_lease(lease);
    *hit.mutable_position() = ToMessage(position);
    farm_.OnMessage(stream, message, now_);
  }

  void FinishChecks() {
    for (; !in_check_.empty(); in_check_.pop_front()) farm_.OnChecked(Rehash(in_check_.front()));
  }

  void Pass(Seconds time) {
    now_ += time;
    farm_.Tick(now_);
  }

  double Shares(const char* result) const { return farm_.Snapshot(now_).shares().at(result); }
  v1::DeviceStatus Device(int worker = 0) const { return farm_.Snapshot(now_).workers(worker).devices(0); }
  static Position SizeOf(const v1::Lease& lease) { return FromMessage(lease.end()) - FromMessage(lease.start()); }

  Instant now_{100s};
  Farm farm_{*this, kRun, 1e6};
  std::uint8_t jobs_ = 0;
  std::map<StreamId, std::optional<v1::CoordinatorMessage>> told_;
  std::map<StreamId, v1::Report> reports_;
  std::map<StreamId, std::string> dropped_;
  std::vector<v1::Lease> granted_;
  std::deque<Share> in_check_;
  std::vector<Share> submitted_;
};

TEST_F(FarmTest, JobTravelsWithTwoLeasesSizedToEachDevice) {
  Join(1, 1000);
  Join(2, 50'000);
  EXPECT_TRUE(told_[1]->has_idle());
  GiveJob();
  ASSERT_THAT(told_[1]->leases(), SizeIs(2));
  EXPECT_EQ(told_[1]->job().algorithm(), "erc918");
  EXPECT_EQ(SizeOf(told_[1]->leases(0)), 5000);
  EXPECT_EQ(SizeOf(told_[2]->leases(1)), 250'000);

  reports_[1].set_oldest_lease(told_[1]->leases(1).id());
  Report(1);
  EXPECT_THAT(told_[1]->leases(), SizeIs(3));
  farm_.OnJobsVoid(1, now_);
  EXPECT_TRUE(told_[1]->has_idle());
}

TEST_F(FarmTest, EveryHitIsRehashedAndEndsInOneOutcome) {
  Join(1);
  GiveJob();
  const v1::Lease first = granted_[0];
  const v1::Lease second = granted_[1];
  Hit(1, 1, first.id(), Search(first, true));
  Hit(1, 2, first.id(), Search(first, true));                 // repeated
  Hit(1, 3, second.id(), Search(second, false));              // misses the target
  Hit(1, 4, first.id(), FromMessage(first.end()));            // outside its lease
  Hit(1, 5, second.id(), FromMessage(second.end()) - 1, 41);  // of another run
  EXPECT_EQ(told_[1]->acknowledged(), 0);
  FinishChecks();
  EXPECT_EQ(told_[1]->acknowledged(), 5);
  ASSERT_THAT(submitted_, SizeIs(1));
  farm_.OnOutcome(submitted_[0], Outcome::kAccepted);
  EXPECT_EQ(std::tuple(Shares("accepted"), Shares("duplicate"), Shares("invalid"), Shares("stale")),
            std::tuple(1, 1, 2, 1));
  EXPECT_DOUBLE_EQ(Device().proven_hashes(), 2);
}

TEST_F(FarmTest, HitOfAnEarlierJobIsSubmittedUnlessThatIsVoid) {
  Join(1);
  GiveJob();
  const std::array positions = {Search(granted_[0], true), Search(granted_[1], true)};
  GiveJob(Uint256::Max() >> 1, false);
  Hit(1, 1, granted_[0].id(), positions[0]);
  FinishChecks();
  Hit(1, 2, granted_[1].id(), positions[1]);
  GiveJob();
  FinishChecks();
  EXPECT_THAT(submitted_, SizeIs(1));
  EXPECT_EQ(Shares("stale"), 1);
}

TEST_F(FarmTest, HitResentOverANewStreamCountsOnceAndAHeldOneIsNotLost) {
  Join(1);
  GiveJob();
  Hit(1, 1, granted_[0].id(), Search(granted_[0], true));
  farm_.OnClose(1, now_);
  Pass(30s);
  Join(2, 1000, 1);
  Hit(2, 1, granted_[0].id(), Search(granted_[0], true));
  Hit(2, 2, granted_[1].id(), Search(granted_[1], true));
  FinishChecks();
  EXPECT_THAT(submitted_, SizeIs(2));
  EXPECT_EQ(Shares("duplicate"), 0);
  EXPECT_THAT(farm_.Snapshot(now_).workers(), SizeIs(1));
}

TEST_F(FarmTest, HardensAFloodButNeverPastTheBlock) {
  Join(1, 64'000'000);
  GiveJob(Uint256::PowerOfTwo(255));
  EXPECT_EQ(TargetOf(granted_.back()), Uint256::PowerOfTwo(250));
  EXPECT_THAT(farm_.Snapshot(now_).warnings(0), HasSubstr("1 hash in 32"));
  GiveJob(Uint256::PowerOfTwo(255), true, Uint256::PowerOfTwo(253));
  EXPECT_EQ(TargetOf(granted_.back()), Uint256::PowerOfTwo(253));
}

TEST_F(FarmTest, EverySecondOfADeviceFallsInOneStateAndSilenceShowsAsRateZero) {
  Join(1);
  Pass(2s);
  GiveJob();
  Report(1);
  for (int second = 0; second < 3; ++second) {
    Pass(1s);
    Report(1, v1::Report::HASHING, 700);
  }
  EXPECT_DOUBLE_EQ(Device().hashes_per_second(), 700);
  for (int second = 0; second < 10; ++second) Pass(1s);
  EXPECT_EQ(Device().state(), "silent");
  EXPECT_EQ(Device().hashes_per_second(), 0);
  farm_.OnClose(1, now_);
  Pass(1s);
  const v1::DeviceStatus device = Device();
  const auto& seconds = device.seconds();
  EXPECT_EQ(std::tuple(seconds.at("no_job"), seconds.at("hashing"), seconds.at("silent"), seconds.at("offline")),
            std::tuple(2, 9, 4, 1));
  Pass(60s);
  EXPECT_THAT(farm_.Snapshot(now_).workers(), IsEmpty());
}

TEST_F(FarmTest, TimesAJobSwitchUntilTheDeviceHashesTheNewJob) {
  Join(1);
  GiveJob();
  Report(1);
  GiveJob();
  now_ += 4ms;
  Report(1);
  Report(1);
  const std::string metrics = RenderMetrics(farm_.Snapshot(now_));
  EXPECT_THAT(metrics, HasSubstr("adit_job_switch_seconds_bucket{le=\"0.003\"} 0\n"));
  EXPECT_THAT(metrics, HasSubstr("adit_job_switch_seconds_bucket{le=\"0.005\"} 1\n"));
}

TEST_F(FarmTest, NamesakesBothMineAndNamesStayText) {
  Join(1, 1000, 0, "a\"}\n\x1b[2J");
  Join(2, 1000, 0, "a\"}\n\x1b[2J");
  EXPECT_THAT(RenderMetrics(farm_.Snapshot(now_)),
              HasSubstr(R"(adit_hashes_total{worker="a\"}??[2J#2",device="gpu0"})"));
}

TEST_F(FarmTest, WorkerThatBreaksTheRulesIsToldWhy) {
  for (const StreamId stream : {1, 2, 3}) farm_.OnOpen(stream, "", now_);
  v1::WorkerMessage future = Hello(1, "rig");
  future.mutable_hello()->set_protocol(2);
  farm_.OnMessage(1, future, now_);
  Report(2);
  Pass(11s);
  Join(4);
  reports_[4].set_device(1);
  Report(4);
  Join(5);
  GiveJob(Uint256::Max());
  for (std::uint64_t i = 0; i <= kMaxUnacknowledgedHits; ++i)
    Hit(5, i + 1, granted_[0].id(), FromMessage(granted_[0].start()) + i);
  EXPECT_THAT(dropped_[1], HasSubstr("upgrade the older"));
  EXPECT_THAT(dropped_[2], HasSubstr("one hello"));
  EXPECT_THAT(dropped_[3], HasSubstr("no hello"));
  EXPECT_THAT(dropped_[4], HasSubstr("names a device"));
  EXPECT_THAT(dropped_[5], HasSubstr("faster than they can be checked"));
}

TEST_F(FarmTest, NoPositionIsLeasedOrSubmittedTwiceWhateverWorkersDo) {
  std::mt19937_64 random(5);
  std::uint64_t hits = 0;
  GiveJob();
  Join(1);
  for (StreamId last = 1; hits < 3000;) {
    const StreamId stream = last - random() % std::min<StreamId>(last, 4);
    const v1::Lease lease = granted_[granted_.size() - 1 - random() % std::min<std::size_t>(granted_.size(), 8)];
    switch (random() % 12) {
      case 0: Join(++last, random() >> (random() % 64), 1 + random() % 5); break;
      case 1: farm_.OnClose(stream, now_); break;
      case 2: GiveJob(Uint256::Max() >> 1, random() % 2 == 0); break;
      case 3:
        reports_[stream].set_oldest_lease(lease.id());
        Report(stream, static_cast<v1::Report::Activity>(random() % 5), random());
        break;
      case 4:
        Pass(1ms * static_cast<double>(random() % 3000));
        FinishChecks();
        break;
      default: Hit(stream, ++hits, lease.id(), FromMessage(lease.start()) + random() % 8);
    }
  }
  for (std::size_t i = 1; i < granted_.size(); ++i)
    ASSERT_GE(FromMessage(granted_[i].start()), FromMessage(granted_[i - 1].end()));
  std::set<Position> positions;
  for (const Share& share : submitted_) {
    ASSERT_TRUE(positions.insert(share.position).second);
    ASSERT_LT(share.digest, share.job->target);
  }
  EXPECT_GT(positions.size(), 10);
}

}  // namespace
}  // namespace adit
