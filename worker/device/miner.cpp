#include "worker/device/miner.h"

#include <utility>

#include "proto/messages.h"
#include "worker/outbox.h"

namespace adit {

void Miner::Run() {
  Status status;
  while (status.ok()) status = Step();
  Report(v1::Report::FAULTED, Reason(status));
}

void Miner::Tell(const v1::CoordinatorMessage& message) {
  const std::scoped_lock lock(mutex_);
  Coalesce(news_, message);
  if (ChangesJob(message) && kernel_.searcher) kernel_.searcher->Cancel();
  told_.notify_one();
}

Status Miner::Step() {
  ADIT_TRY(Feed());
  if (!launches_.empty()) {
    Report(v1::Report::HASHING);
    return Collect();
  }
  if (const Algorithm* wanted = assignment_.algorithm(); wanted != nullptr && wanted != prepared_for_) {
    return PrepareFor(*wanted);
  }
  Report(v1::Report::WAITING);
  std::unique_lock lock(mutex_);
  told_.wait_for(lock, reported_at_ + kReportPeriod - Now(), [this] { return news_.has_value(); });
  return OkStatus();
}

Status Miner::Feed() {
  const std::scoped_lock lock(mutex_);
  if (news_) ADIT_TRY(assignment_.Take(*std::exchange(news_, std::nullopt)));
  while (!assignment_.empty() && assignment_.algorithm() == prepared_for_ && kernel_.searcher->has_room()) {
    const Stretch& next = launches_.emplace_back(assignment_.Next());
    ADIT_ASSIGN(const std::uint64_t taken, kernel_.searcher->Start(next.header, next.nonces, next.target.top64()));
    assignment_.Advance(taken);
  }
  return OkStatus();
}

Status Miner::Collect() {
  ADIT_ASSIGN(const Findings findings, kernel_.searcher->Finish());
  const Stretch stretch = std::move(launches_.front());
  launches_.pop_front();
  hashes_ += findings.searched;

  v1::WorkerMessage message;
  for (const std::uint64_t nonce : findings.nonces) {
    // The kernel looks at 64 bits only. A hit that is plainly wrong goes on, for the coordinator to count.
    const Uint256 digest = prepared_for_->Hash(stretch.header, nonce);
    if (digest.top64() == stretch.target.top64() && !prepared_for_->Meets(digest, stretch.target)) continue;
    if (message.hits_size() == Outbox::kMaxHitsAtOnce) send_(std::exchange(message, {}));
    v1::Hit& hit = *message.add_hits();
    hit.set_run(stretch.run);
    hit.set_lease(stretch.lease);
    *hit.mutable_position() = ToMessage(stretch.start + (nonce - stretch.nonces.start));
  }
  if (message.hits_size() > 0) send_(message);
  return OkStatus();
}

Status Miner::PrepareFor(const Algorithm& algorithm) {
  const auto install = [this](TunedKernel kernel, const Algorithm* of) {
    const std::scoped_lock lock(mutex_);
    kernel_ = std::move(kernel);
    prepared_for_ = of;
  };
  install({}, nullptr);  // frees the device's memory first
  Report(v1::Report::PREPARING);
  ADIT_ASSIGN(TunedKernel kernel, prepare_(algorithm));
  install(std::move(kernel), &algorithm);
  return OkStatus();
}

// Speaks when something has changed, or a period has passed.
void Miner::Report(v1::Report::Activity activity, std::string fault) {
  const Stretch* const oldest = launches_.empty() ? nullptr : &launches_.front();
  v1::Report report;
  report.set_activity(activity);
  report.set_run(oldest != nullptr ? oldest->run : assignment_.run());
  report.set_job(oldest != nullptr ? oldest->job : 0);
  report.set_oldest_lease(oldest != nullptr ? oldest->lease : assignment_.oldest_lease());
  const auto gist = [](const v1::Report& r) { return std::tuple(r.activity(), r.run(), r.job(), r.oldest_lease()); };
  const Instant now = Now();
  if (gist(report) == gist(reported_) && now < reported_at_ + kReportPeriod) return;

  report.set_fault(std::move(fault));
  if (prepared_for_ != nullptr) report.set_algorithm(std::string(prepared_for_->name));
  report.set_kernel(kernel_.name);
  report.set_tuned_hashes_per_second(static_cast<std::uint64_t>(kernel_.hashes_per_second));
  report.set_hashes(hashes_);
  report.set_microseconds(static_cast<std::uint64_t>((now - started_at_) / 1us));
  v1::WorkerMessage message;
  *message.add_reports() = reported_ = report;
  reported_at_ = now;
  send_(message);
}

}  // namespace adit
