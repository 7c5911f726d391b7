// One run of a worker: the wiring of worker/supervisor.cpp and worker/coordinator_link.cpp, and devices that may lie.
#pragma once

#include "tests/simulation/coordinator.h"
#include "worker/device/assignment.h"
#include "worker/host/host.h"
#include "worker/host/itinerary.h"

namespace adit::simulation {

using Coordinators = std::vector<std::unique_ptr<SimulatedCoordinator>>;  // null while one is down

enum class Sickness : std::uint8_t { kNone, kHangs, kLosesAllHits, kCorruptsHits, kCount };

// As worker/device/miner.cpp, at 1,000 hashes a second.
class SimulatedProcess {
 public:
  static constexpr Seconds kStep = 250ms;

  void Take(const v1::CoordinatorMessage& message) { assignment_.Take(message).IgnoreError(); }

  v1::WorkerMessage Step(Sickness sickness) {
    static const CpuKernel kernel = KernelsFor("sha256d").cpu.front();
    v1::WorkerMessage message;
    report_.set_activity(assignment_.empty() ? v1::Report::WAITING : v1::Report::HASHING);
    report_.clear_job();
    if (!assignment_.empty()) {
      Stretch stretch = assignment_.Next();
      stretch.nonces.count = std::min<std::uint64_t>(stretch.nonces.count, 250);
      std::vector<std::uint64_t> nonces;
      kernel.search(kernel.prepare(stretch.header).data(), stretch.nonces, stretch.filter, nonces);
      std::ranges::sort(nonces);
      for (const std::uint64_t nonce : sickness == Sickness::kLosesAllHits ? std::span<std::uint64_t>() : nonces) {
        v1::Hit& hit = *message.add_hits();
        hit.set_run(stretch.run);
        hit.set_lease(stretch.lease);
        const std::uint64_t error = sickness == Sickness::kCorruptsHits ? nonce % 2 : 0;
        *hit.mutable_position() = ToMessage(stretch.start + (nonce - stretch.nonces.start) + error);
      }
      assignment_.Advance(stretch.nonces.count);
      report_.set_hashes(report_.hashes() + stretch.nonces.count);
      report_.set_job(stretch.job);
    }
    if (assignment_.algorithm() != nullptr) report_.set_algorithm("sha256d");
    report_.set_tuned_hashes_per_second(1000);
    report_.set_microseconds(report_.microseconds() + static_cast<std::uint64_t>(kStep / 1us));
    report_.set_run(assignment_.run());
    report_.set_oldest_lease(assignment_.oldest_lease());
    *message.add_reports() = report_;
    return message;
  }

 private:
  Assignment assignment_;
  v1::Report report_;
};

class SimulatedWorker final : HostEffects {
 public:
  static constexpr Seconds kNoticeTime = 8s;

  SimulatedWorker(Stage& stage, const Coordinators& coordinators, const v1::Hello& hello)
      : sicknesses(hello.devices_size()),
        stage_(stage),
        coordinators_(coordinators),
        host_(*this, hello, {}),
        itinerary_(coordinators.size(), std::ref(stage.random)),
        processes_(hello.devices_size()) {
    stage.Every(alive_, SimulatedProcess::kStep, [this] { Step(); });
    stage.Every(alive_, 1s, [this] { LookAround(); });
    Connect();
  }

  // As under kill -9.
  ~SimulatedWorker() override {
    if (wire_) wire_->Pass(stage_, wire_->up_free_at, wire_, wire_->close_at_coordinator);
  }

  // Each end notices in its own time.
  void CutLink(bool silently) {
    if (!wire_ || std::exchange(wire_->cut, true)) return;
    for (const auto& close : {wire_->close_at_coordinator, wire_->close_at_worker}) {
      stage_.After(silently ? kNoticeTime * stage_.Between(0.5, 1) : stage_.Delay(), close);
    }
  }
  void CrashDevice(std::uint32_t device) {
    if (processes_[device]) host_.device(device).OnProcessEnd("it crashed", stage_.now());
  }

  bool HasWork() const {
    const auto& coordinator = coordinators_[itinerary_.current()];
    return wire_ && !wire_->cut && coordinator && coordinator->time_with_work() > 0s;
  }
  bool IsAtFullRate() const {
    const auto& reports = host_.outbox().reports();
    return std::ranges::count(reports, v1::Report::HASHING, &v1::Report::activity) == std::ssize(reports);
  }
  bool IsRestarting() const { return !std::ranges::all_of(processes_, &std::optional<SimulatedProcess>::has_value); }

  std::vector<Sickness> sicknesses;

 private:
  void StartProcess(std::uint32_t device) override { processes_[device].emplace(); }
  void EndProcess(std::uint32_t device) override {
    processes_[device].reset();
    if (sicknesses[device] == Sickness::kHangs) sicknesses[device] = Sickness::kNone;
  }
  void Tell(std::uint32_t device, const v1::CoordinatorMessage& message) override { processes_[device]->Take(message); }
  void Announce(const v1::Event& /*event*/) override {}

  void Step() {
    host_.Tick(stage_.now());
    for (std::uint32_t device = 0; device < processes_.size() && host_.outbox().has_room(); ++device) {
      if (!processes_[device] || sicknesses[device] == Sickness::kHangs) continue;
      host_.device(device).OnProcessMessage(processes_[device]->Step(sicknesses[device]), stage_.now());
    }
    Flush();
  }

  void Flush() {
    const std::optional<v1::WorkerMessage> message = wire_ && !left_ ? host_.outbox().Take() : std::nullopt;
    if (!message) return;
    left_ = message->leaving();
    const bool repeats = !stage_.healed && !message->has_hello() && stage_.Chance(0.02);
    for (int copies = repeats ? 2 : 1; copies > 0; --copies) {
      wire_->Pass(stage_, wire_->up_free_at, wire_, [wire = wire_, message] { wire->to_coordinator(*message); });
    }
  }

  void Connect() {
    began_at_ = stage_.now();
    const auto& coordinator = coordinators_[itinerary_.current()];
    if (!coordinator) return Retry();
    wire_ = std::make_shared<Wire>();
    const auto is_current = [this, alive = std::weak_ptr(alive_), wire = std::weak_ptr(wire_)] {
      return !alive.expired() && wire_ && wire_ == wire.lock();
    };
    wire_->to_worker = [this, is_current](const v1::CoordinatorMessage& message) {
      if (!is_current()) return;
      host_.OnCoordinatorMessage(message, stage_.now());
      itinerary_.OnMessage(message, stage_.now());
      Flush();
    };
    wire_->close_at_worker = [this, is_current] {
      if (is_current()) Retry();
    };
    coordinator->Accept(wire_);
    left_ = false;
    host_.outbox().Rewind();
    Flush();
  }

  void Retry() {
    wire_.reset();
    stage_.Later(alive_, itinerary_.OnEnd(began_at_, stage_.now()), [this] { Connect(); });
  }

  void LookAround() {
    for (const std::size_t index : itinerary_.WorthProbing(stage_.now())) {
      const auto& other = coordinators_[index];
      if (other && itinerary_.OnProbed(index, other->time_with_work(), stage_.now())) host_.outbox().SayGoodbye();
    }
  }

  Stage& stage_;
  const Coordinators& coordinators_;
  const std::shared_ptr<int> alive_ = std::make_shared<int>();
  Host host_;
  Itinerary itinerary_;
  std::vector<std::optional<SimulatedProcess>> processes_;
  std::shared_ptr<Wire> wire_;
  bool left_ = false;
  Instant began_at_;
};

}  // namespace adit::simulation
