#include <condition_variable>
#include <mutex>
#include <thread>

#include "kernels/bitcoin/job_template.h"
#include "kernels/runtime/inventory.h"
#include "proto/messages.h"
#include "tests/support/expect.h"
#include "worker/device/miner.h"
#include "worker/outbox.h"

namespace adit {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::SizeIs;

v1::WorkerMessage Hits(int count, std::uint64_t oldest_lease = 0) {
  v1::WorkerMessage message;
  for (int i = 0; i < count; ++i) message.add_hits();
  if (oldest_lease > 0) message.add_reports()->set_oldest_lease(oldest_lease);
  return message;
}

Outbox OutboxOfTwoDevices() {
  v1::Hello hello;
  hello.add_devices();
  hello.add_devices();
  return Outbox(hello);
}

TEST(Outbox, ResendsWhatWasNotAcknowledgedWithOnlyTheNewestReports) {
  Outbox outbox = OutboxOfTwoDevices();
  EXPECT_TRUE(Must(outbox.Take()).has_hello());
  EXPECT_FALSE(outbox.Take());
  outbox.Add(1, Hits(2, 5));
  outbox.Add(1, Hits(1, 6));
  const v1::WorkerMessage first = Must(outbox.Take());
  EXPECT_THAT(first.hits(), SizeIs(3));
  ASSERT_THAT(first.reports(), SizeIs(1));
  EXPECT_EQ(first.reports(0).oldest_lease(), 6);

  outbox.Acknowledge(2);
  outbox.Rewind();
  const v1::WorkerMessage again = Must(outbox.Take());
  EXPECT_TRUE(again.has_hello());
  ASSERT_THAT(again.hits(), SizeIs(1));
  EXPECT_EQ(std::tuple(again.hits(0).number(), again.hits(0).device()), std::tuple(3, 1));
  EXPECT_THAT(again.reports(), SizeIs(2));
}

TEST(Outbox, NeverHoldsMoreThanTheCoordinatorTakes) {
  Outbox outbox = OutboxOfTwoDevices();
  outbox.Add(0, Hits(1));
  while (outbox.has_room()) outbox.Add(0, Hits(Outbox::kMaxHitsAtOnce));
  EXPECT_LE(Must(outbox.Take()).hits_size(), kMaxUnacknowledgedHits);
  outbox.Acknowledge(1);
  EXPECT_TRUE(outbox.has_room());
}

// A miner on the real CPU kernel, until it is told a job that it cannot mine.
class MinerTest : public testing::Test {
 protected:
  ~MinerTest() override { Tell(JobOf(99, "x17")); }

  v1::CoordinatorMessage JobOf(std::uint64_t id, const std::string& algorithm = "sha256d") const {
    v1::CoordinatorMessage message;
    const Bytes encoded = work_->Encode();
    message.mutable_job()->set_id(id);
    message.mutable_job()->set_algorithm(algorithm);
    message.mutable_job()->set_encoded_template(encoded.data(), encoded.size());
    return message;
  }

  static void AddLease(v1::CoordinatorMessage& message, std::uint64_t id, PositionRange range, const Uint256& target) {
    v1::Lease& lease = *message.add_leases();
    lease.set_id(id);
    *lease.mutable_start() = ToMessage(range.start);
    *lease.mutable_end() = ToMessage(range.end);
    lease.set_target(target.ToBigEndian().data(), 32);
  }

  void Tell(const v1::CoordinatorMessage& message) { miner_.Tell(message); }

  // All that it has said, once its latest report passes the test.
  v1::WorkerMessage Await(const std::function<bool(const v1::Report&)>& test) {
    std::unique_lock lock(mutex_);
    EXPECT_TRUE(
        spoke_.wait_for(lock, 100s, [&] { return said_.reports_size() > 0 && test(*said_.reports().rbegin()); }));
    return said_;
  }

  const Algorithm& algorithm_ = *Must(FindAlgorithm("sha256d"));
  const std::shared_ptr<const JobTemplate> work_ = bitcoin::MakeTemplate(algorithm_, {.extranonce_size = 4});

 private:
  std::mutex mutex_;
  std::condition_variable spoke_;
  v1::WorkerMessage said_;
  Miner miner_{[](const Algorithm& algorithm) {
                 return Tune(algorithm, Must(VariantsFor(algorithm, {.threads = 1})).front(), 12);
               },
               [this](const v1::WorkerMessage& message) {
                 const std::scoped_lock lock(mutex_);
                 said_.MergeFrom(message);
                 spoke_.notify_all();
               }};
  std::jthread thread_{[this] { miner_.Run(); }};
};

TEST_F(MinerTest, FindsExactlyTheHitsOfItsLeasesAcrossVariantsAndNotPastTheEnd) {
  const Position boundary = MakePosition(7, 0, 32);
  const PositionRange crossing{boundary - 5001, boundary + 3333};
  const PositionRange last{work_->size() - 2000, work_->size()};
  v1::CoordinatorMessage job = JobOf(1);
  AddLease(job, 1, crossing, Uint256::Max() >> 5);
  AddLease(job, 2, {last.start, last.end + 500}, Uint256::Max());
  Tell(job);
  const v1::WorkerMessage said = Await([](const v1::Report& report) { return report.oldest_lease() == 3; });

  std::vector<Position> expected;
  for (Position position = crossing.start; position < crossing.end; ++position) {
    if (algorithm_.hash(work_->InputAt(position)) <= Uint256::Max() >> 5) expected.push_back(position);
  }
  for (Position position = last.start; position < last.end; ++position) expected.push_back(position);
  std::vector<Position> found;
  for (const v1::Hit& hit : said.hits()) found.push_back(FromMessage(hit.position()));
  EXPECT_EQ(found, expected);
  EXPECT_EQ(said.reports().rbegin()->hashes(), crossing.size() + last.size());
}

TEST_F(MinerTest, HostDecidesOnTheWholeTarget) {
  const Uint256 digest = algorithm_.hash(work_->InputAt(9));
  v1::CoordinatorMessage job = JobOf(1);
  AddLease(job, 1, {9, 10}, (digest >> 8) << 8);
  AddLease(job, 2, {9, 10}, digest);
  Tell(job);
  EXPECT_THAT(Await([](const v1::Report& report) { return report.oldest_lease() == 3; }).hits(),
              ElementsAre(testing::Property(&v1::Hit::lease, 2)));
}

TEST_F(MinerTest, NewJobEndsTheLeasesOfTheLast) {
  for (const std::uint64_t id : {1, 2}) {
    v1::CoordinatorMessage job = JobOf(id);
    AddLease(job, id, {0, work_->size()}, {});
    Tell(job);
    Await([id](const v1::Report& report) { return report.job() == id && report.oldest_lease() == id; });
  }
  Tell(JobOf(3, "x17"));
  const v1::WorkerMessage said =
      Await([](const v1::Report& report) { return report.activity() == v1::Report::FAULTED; });
  EXPECT_THAT(said.reports().rbegin()->fault(), HasSubstr("cannot mine 'x17'"));
}

}  // namespace
}  // namespace adit
