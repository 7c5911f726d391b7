#include "worker/host/device_keeper.h"

#include <spdlog/spdlog.h>

#include <utility>

#include "common/text.h"
#include "proto/messages.h"

namespace adit {
namespace {

constexpr Seconds kShortLease = 3s;  // after one, the next may run out before the report of the second

}  // namespace

void DeviceKeeper::OnCoordinatorMessage(const v1::CoordinatorMessage& message, Instant now) {
  if (std::cmp_less(index_, message.orders_size())) {
    const v1::Order& order = message.orders(static_cast<int>(index_));
    hold_ = order.hold();
    shared_.outbox.Carry(index_, order.decision());
  }
  if (message.has_job() && message.job().run() != before_restart_.run()) {
    before_restart_.set_run(message.job().run());
    before_restart_.set_oldest_lease(last_lease_ = 0);
  }
  if (ChangesJob(message)) untold_ = shared_.job;
  for (const v1::Lease& lease : message.leases()) {
    if (lease.device() != index_ || !shared_.work) continue;
    last_lease_ = lease.id();
    proofs_.Open(shared_.job.job().run(), lease, shared_.work);
    if (!untold_) untold_.emplace();
    *untold_->add_leases() = lease;
  }
  Settle(now);
}

void DeviceKeeper::OnProcessMessage(v1::WorkerMessage message, Instant now) {
  const Digests digests = BeginMessage(message).run();
  FinishMessage(std::move(message), digests, now);
}

Rehashing DeviceKeeper::BeginMessage(const v1::WorkerMessage& message) {
  rehashing_ = true;
  return proofs_.Rehash(message);
}

void DeviceKeeper::FinishMessage(v1::WorkerMessage message, const Digests& digests, Instant now) {
  rehashing_ = false;
  silence_ = 0s;
  for (std::size_t i = 0; v1::Hit & hit : *message.mutable_hits()) {
    if (proofs_.Check(hit, digests[i++])) shared_.outbox.Add(index_, std::move(hit));
  }
  for (v1::Report& report : *message.mutable_reports()) TakeReport(std::move(report), now);
}

void DeviceKeeper::TakeReport(v1::Report report, Instant now) {
  report.set_hashes(report.hashes() + before_restart_.hashes());
  report.set_microseconds(report.microseconds() + before_restart_.microseconds());
  report.set_failed_tests(report.failed_tests() + before_restart_.failed_tests());
  proofs_.WriteTotals(report);  // now, so that they are of the very hashes that it counts
  if (report.run() == 0) report.set_run(before_restart_.run());
  if (report.run() == before_restart_.run()) {
    report.set_oldest_lease(std::max(report.oldest_lease(), before_restart_.oldest_lease()));
  }
  proofs_.CloseBefore(report.run(), report.oldest_lease());
  if (!report.kernel().empty() && report.kernel() != latest_.kernel()) {
    const v1::DeviceInfo& device = shared_.outbox.hello().devices(static_cast<int>(index_));
    spdlog::info("{} ({}) passed its {} test: {} kernel '{}', about {}", device.id(), device.model(),
                 report.algorithm(), device.backend(), report.kernel(),
                 FormatRate(static_cast<double>(report.tuned_hashes_per_second())));
  }
  const bool next_lease = report.oldest_lease() != latest_.oldest_lease();
  const bool short_lease = next_lease && now - std::exchange(lease_began_at_, now) < kShortLease;
  if (short_lease || report.job() != latest_.job() || report.algorithm() != latest_.algorithm()) shared_.outbox.Hurry();
  if (report.activity() == v1::Report::HASHING) busy_at_ = now;
  patience_ = report.activity() == v1::Report::PREPARING ? kPreparingTime : kHangTime;
  latest_ = std::move(report);

  if (!latest_.fault().empty()) return Fail(latest_.activity(), std::string(latest_.fault()), now);
  Publish();
}

void DeviceKeeper::OnProcessEnd(const std::string& fault, Instant now) { Fail(v1::Report::FAULTED, fault, now); }

// Only the time in which we listened counts as silence: a full outbox, or a stop of this process, is not the device's.
void DeviceKeeper::Tick(Seconds listened, Instant now) {
  silence_ += rehashing_ ? 0s : listened;
  if (running_ && silence_ > patience_) {
    Fail(v1::Report::FAULTED, fmt::format("it has hung: its driver did not answer for {:g} s", patience_.count()), now);
  }
  Settle(now);
}

void DeviceKeeper::Retire(Instant now) {
  retired_ = true;
  Settle(now);
}

// Always with a new process, since a CUDA error can poison the old one.
void DeviceKeeper::Fail(v1::Report::Activity activity, const std::string& fault, Instant now) {
  if (now - started_at_ > 2 * kLongestRestart) backoff_.Reset();
  const Seconds wait = backoff_.Next();
  restart_at_ = now + wait;
  End();
  latest_.set_activity(activity);
  const v1::Sensors& sensors = climate_.sensors();
  latest_.set_fault(Printable(fault) +
                    (sensors.has_last_xid() ? fmt::format(" (last Xid: {})", sensors.last_xid()) : ""));
  spdlog::debug("device {} restarts in {:g} s", index_, wait.count());
  Publish();
}

// The leases that the process had are given up, since nobody knows how far it got.
void DeviceKeeper::End() {
  shared_.effects.EndProcess(index_);
  running_ = rehashing_ = false;
  untold_ = shared_.job;
  before_restart_.set_hashes(latest_.hashes());
  before_restart_.set_microseconds(latest_.microseconds());
  before_restart_.set_failed_tests(latest_.failed_tests());
  before_restart_.set_oldest_lease(last_lease_ + 1);
  proofs_.WriteTotals(before_restart_);
  latest_ = before_restart_;
}

// Brings the process into line with all that is known.
void DeviceKeeper::Settle(Instant now) {
  const bool wanted = !is_held() && climate_.overheating().empty();
  if (running_ && !wanted) End();
  if (!running_ && wanted && now >= restart_at_) {
    shared_.effects.StartProcess(index_);
    running_ = true;
    started_at_ = now;
    silence_ = 0s;
    patience_ = kHangTime;
    latest_ = before_restart_;
  }
  if (!running_ || !untold_ || !untold_->has_job()) turn_.reset();
  if (running_ && untold_ && (!untold_->has_job() || MayStartOnAJob(now))) {
    shared_.effects.Tell(index_, *std::exchange(untold_, std::nullopt));
  }
  if (Activity() != shared_.outbox.reports()[index_].activity()) Publish();
}

bool DeviceKeeper::MayStartOnAJob(Instant now) {
  if (hold_ == v1::Order::RAMP) return false;
  if (busy_at_ && now - *busy_at_ < Ramp::kColdAfter) return true;
  const Seconds gap = shared_.settings.ramp_gap;
  if (!turn_) turn_ = shared_.ramp.NextTurn(now, gap, gap * kMaxDevicesPerWorker);
  if (now < *turn_) return false;
  turn_.reset();
  busy_at_ = now;
  return true;
}

v1::Report::Activity DeviceKeeper::Activity() const {
  if (!climate_.overheating().empty()) return v1::Report::TOO_HOT;
  if (is_held()) return v1::Report::HELD;
  return turn_ ? v1::Report::RAMPING : latest_.activity();
}

void DeviceKeeper::Publish() {
  v1::Report report = latest_;
  report.set_activity(Activity());
  if (report.activity() != latest_.activity()) report.set_fault(climate_.overheating());
  *report.mutable_sensors() = climate_.sensors();

  Outbox& outbox = shared_.outbox;
  if (report.activity() != outbox.reports()[index_].activity()) outbox.Hurry();
  const std::optional<v1::Event> event =
      alarm_.Update(CardAlarm::TroubleIn(report), report.activity() == v1::Report::HASHING, outbox.hello().name(),
                    outbox.hello().devices(static_cast<int>(index_)));
  if (event) shared_.effects.Announce(*event);
  outbox.Add(index_, std::move(report));
}

}  // namespace adit
