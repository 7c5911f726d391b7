#include "worker/device_keeper.h"

#include <spdlog/spdlog.h>

#include <csignal>
#include <utility>

#include "common/rate.h"
#include "common/text.h"
#include "proto/messages.h"
#include "worker/children.h"

namespace adit {

DeviceKeeper::DeviceKeeper(EventLoop& loop, ChosenDevice chosen, std::function<void(v1::WorkerMessage)> on_message)
    : loop_(loop), chosen_(std::move(chosen)), on_message_(std::move(on_message)) {
  restart_ = loop_.After(0s, [this] { Start(); });
}

void DeviceKeeper::Start() {
  started_at_ = Now();
  StatusOr<std::unique_ptr<Child>> child = StartDeviceProcess(chosen_);
  if (!child.ok()) return Restart(Reason(child.status()));
  child_ = *std::move(child);
  readable_ = loop_.WhileReadable(child_->socket().descriptor(), [this] { Read(); });
  Listen(listening_);
  Write();
}

void DeviceKeeper::Send(const v1::CoordinatorMessage& message) {
  Coalesce(waiting_, message);
  Write();
}

void DeviceKeeper::Write() {
  writable_ = nullptr;
  if (!child_ || !waiting_) return;
  if (!child_->socket().Send(waiting_->SerializeAsString())) {
    // A timer, since the socket of a child that has died is always writable.
    writable_ = loop_.After(10ms, [this] { Write(); });
    return;
  }
  v1::CoordinatorMessage sent = *std::exchange(waiting_, std::nullopt);
  if (sent.has_job() && sent.job().run() != sent_job_.job().run()) sent_lease_ = 0;
  if (sent.leases_size() > 0) sent_lease_ = sent.leases().rbegin()->id();
  sent.clear_leases();
  if (ChangesJob(sent)) sent_job_ = std::move(sent);
}

void DeviceKeeper::Listen(bool listening) {
  listening_ = listening;
  if (!listening || !child_) {
    readable_ = nullptr;
  } else if (!readable_) {
    readable_ = loop_.WhileReadable(child_->socket().descriptor(), [this] { Read(); });
  }
}

void DeviceKeeper::Read() {
  const std::optional<std::string> packet = child_->socket().Receive();
  if (!packet) return Bury();
  if (v1::WorkerMessage message; message.ParseFromString(*packet)) Pass(std::move(message));
}

void DeviceKeeper::Pass(v1::WorkerMessage message) {
  for (v1::Report& report : *message.mutable_reports()) {
    report.set_hashes(report.hashes() + before_restart_.hashes());
    report.set_microseconds(report.microseconds() + before_restart_.microseconds());
    if (report.run() == before_restart_.run()) {
      report.set_oldest_lease(std::max(report.oldest_lease(), before_restart_.oldest_lease()));
    }
    if (!report.kernel().empty() && report.kernel() != latest_.kernel()) {
      spdlog::info("{} ({}) passed its {} test: {} kernel '{}', about {}", chosen_.device.id,
                   Printable(chosen_.device.model), report.algorithm(), NameOf(chosen_.device.backend), report.kernel(),
                   FormatRate(static_cast<double>(report.tuned_hashes_per_second())));
    }
    latest_ = report;
  }
  on_message_(std::move(message));
}

void DeviceKeeper::Bury() {
  readable_ = nullptr;
  loop_.InBackground([this, child = std::exchange(child_, nullptr)]() -> Task {
    return [this, ending = child->Wait(1s).value_or("stopped answering")] {
      Restart(latest_.fault().empty() ? "its process " + ending : latest_.fault());
    };
  });
}

// The leases that the old process had are given up, since nobody knows how far it got. The job is told again.
void DeviceKeeper::Restart(const std::string& fault) {
  if (Now() - started_at_ > kLongestRestart) backoff_.Reset();
  const Seconds wait = backoff_.Next();
  spdlog::warn("{} has failed, and restarts in {:g} s: {}", chosen_.device.id, wait.count(), fault);
  restart_ = loop_.After(wait, [this] { Start(); });

  const std::optional<v1::CoordinatorMessage> unsent = std::exchange(waiting_, std::nullopt);
  if (ChangesJob(sent_job_)) Coalesce(waiting_, sent_job_);
  if (unsent) Coalesce(waiting_, *unsent);

  before_restart_.set_activity(v1::Report::FAULTED);
  before_restart_.set_fault(Printable(fault));
  before_restart_.set_hashes(std::max(latest_.hashes(), before_restart_.hashes()));
  before_restart_.set_microseconds(std::max(latest_.microseconds(), before_restart_.microseconds()));
  before_restart_.set_run(sent_job_.job().run());
  before_restart_.set_oldest_lease(sent_lease_ + 1);
  latest_.Clear();
  v1::WorkerMessage message;
  *message.add_reports() = before_restart_;
  on_message_(std::move(message));
}

void DeviceKeeper::Kill() const {
  if (child_) child_->Signal(SIGKILL);
}

}  // namespace adit
