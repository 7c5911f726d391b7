// What each device may do: its reports are judged, and pauses, quarantines and the start ramp hold it back.
#include <spdlog/spdlog.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "common/text.h"
#include "coordinator/farm/farm.h"

namespace adit {
namespace {

// Nearly every report is: small, and with the very texts that were cleaned before.
bool IsLike(const v1::Report& sent, const v1::Report& cleaned) {
  constexpr std::size_t kUsualBytes = 400;
  return sent.fault() == cleaned.fault() && sent.algorithm() == cleaned.algorithm() &&
         sent.kernel() == cleaned.kernel() && sent.step() == cleaned.step() &&
         std::ranges::equal(sent.sensors().throttles(), cleaned.sensors().throttles()) &&
         sent.ByteSizeLong() < kUsualBytes;
}

// A copy that holds no more than we have room for.
v1::Report Cleaned(const v1::Report& sent) {
  constexpr int kMaxThrottles = 8;
  v1::Report report = sent;
  report.DiscardUnknownFields();
  report.set_fault(Printable(sent.fault()));
  report.set_algorithm(Printable(sent.algorithm(), 64));
  report.set_step(Printable(sent.step(), 64));
  report.set_kernel(Printable(sent.kernel(), 64));
  if (sent.sensors().throttles_size() == 0) return report;
  auto& throttles = *report.mutable_sensors()->mutable_throttles();
  throttles.Clear();
  for (const std::string& reason : sent.sensors().throttles() | std::views::take(kMaxThrottles)) {
    if (std::ranges::count(throttles, Printable(reason, 32)) == 0) throttles.Add(Printable(reason, 32));
  }
  return report;
}

}  // namespace

// A card that falls off the bus is usually gone after the reboot, and the new worker knows nothing of it.
void Farm::MissCards(const v1::Hello& hello) {
  const auto namesake = roster_.by_name().find(hello.name());
  if (namesake == roster_.by_name().end() || namesake->second.stream) return;
  if (hello.devices_size() >= std::ssize(namesake->second.devices)) return;
  for (DeviceRecord& device : namesake->second.devices) {
    if (device.info.uuid().empty() ||
        std::ranges::count(hello.devices(), device.info.uuid(), &v1::DeviceInfo::uuid) > 0)
      continue;
    const auto event = device.alarm.Update({"card_missing", "its worker has started again without it"}, false,
                                           namesake->first, device.info);
    if (event) effects_.OnEvent(*event);
  }
}

void Farm::Welcome(WorkerRecord& worker, const v1::Hello& hello, bool is_new) {
  unix_time_ = effects_.UnixTime();
  for (int index = 0; DeviceRecord & device : worker.devices) {
    if (index < hello.decisions_size() && hello.decisions(index).made_at() > device.decision.made_at()) {
      device.decision = hello.decisions(index);
      device.decision.DiscardUnknownFields();
      device.decision.set_made_at(std::min(device.decision.made_at(), unix_time_));
    }
    const bool paused_here = IsPausedAt(steering_.For(worker.name, device.info.id(), {}), unix_time_);
    device.decision = steering_.For(worker.name, device.info.id(), device.decision);
    // A resumption from elsewhere is kept. A pause is not, or one worker could stop another by taking its name.
    if (paused_here && !device.decision.paused() && steering_.Decide(worker.name, device.info.id(), device.decision)) {
      effects_.OnMemoryChanged();
    }
    const auto known = conducts_.find(worker.CardOf(device));
    if (is_new && known != conducts_.end()) device.conduct = known->second;
    ++index;
  }
}

Status Farm::TakeReport(WorkerRecord& worker, const v1::Report& report, Instant now) {
  if (report.device() >= worker.devices.size()) return Invalid("a report names a device that the hello did not");
  DeviceRecord& device = worker.devices[report.device()];
  const bool ours = report.run() == dispatcher_.run();
  const bool is_first = device.reported_at < worker.joined_at;  // since its link was broken
  // What it has done for another coordinator meanwhile is that one's to count.
  const Stint stint = is_first && !ours ? Stint() : Stint::Between(device.report, report);
  const bool was_ours = device.report && device.report->run() == dispatcher_.run();
  if (device.report && IsLike(report, *device.report)) {
    *device.report = report;
  } else {
    const v1::Report cleaned = Cleaned(report);
    device.report.emplace(cleaned);  // a fresh copy, whose strings hold no more memory than they need
    const std::string& algorithm = cleaned.algorithm();
    if (!algorithm.empty() && std::exchange(device.mines, algorithm) != algorithm) device.meter.Restart();
  }
  device.reported_at = now;
  device.ledger.Add(stint);
  if (is_first || stint.time > kSilenceTime) {
    device.meter.AddToTotals(stint);
  } else {
    device.meter.Add(stint);
  }

  const std::optional<Judge::Bits> hardest = ours ? device.leases.CloseBefore(report.oldest_lease()) : std::nullopt;
  const bool has_settled_in = now - worker.joined_at > kSilenceTime;  // its last audits may have gone elsewhere
  device.judge.Weigh(stint, was_ours && has_settled_in ? hardest : std::nullopt);
  JudgeConduct(worker, device, stint, now);

  const bool hashing = report.activity() == v1::Report::HASHING;
  const bool on_newest = ours && hashing && report.job() == dispatcher_.newest_id();
  if (device.switching && on_newest) job_switches_.Add(now - job_came_at_);
  device.switching &= hashing && !on_newest;
  return OkStatus();
}

void Farm::JudgeConduct(const WorkerRecord& worker, DeviceRecord& device, const Stint& stint, Instant now) {
  Conduct& conduct = device.conduct;
  std::string offence = device.judge.Offence();
  if (conduct.IsOnProbation(now) && stint.wrong_hits > 0) offence = "it gave a wrong hit while on probation";
  if (stint.failed_tests > 0) offence = device.report->fault().empty() ? "it failed a test" : device.report->fault();

  if (conduct.IsQuarantined(now)) {
    device.judge = {};
  } else if (!offence.empty()) {
    conduct.Condemn(std::move(offence), now);
    device.judge = {};
    Note(worker, device);
  } else if (conduct.IsOnProbation(now) && stint.hashes > 0) {
    conduct.probation -= std::min(stint.time, kSilenceTime);
    if (conduct.IsOnProbation(now)) return;
    spdlog::info("{} of worker {} has served its probation", device.info.id(), worker.name);
    Note(worker, device);
  }
}

void Farm::Note(const WorkerRecord& worker, const DeviceRecord& device) {
  const std::string card = worker.CardOf(device);
  if (conducts_.size() < kMaxConducts || conducts_.contains(card)) conducts_[card] = device.conduct;
  effects_.OnMemoryChanged();
}

v1::Order::Hold Farm::HoldFor(const WorkerRecord& worker, DeviceRecord& device, Instant now) {
  const bool quarantined = device.conduct.IsQuarantined(now);
  const bool paused =
      IsPausedAt(device.decision, unix_time_) || off_schedule_ || (device.appetite.is_held() && !quarantined);
  const bool hashing = worker.stream && device.activity() == v1::Report::HASHING;
  const bool wanted = worker.stream && has_job() && !paused && !quarantined;
  if (hashing && !device.turn) device.turn = now;  // it comes warm from another coordinator
  if (hashing || (wanted && device.turn)) device.busy_at = now;
  if (now - device.busy_at > Ramp::kColdAfter) device.turn.reset();
  if (wanted && !device.turn) {
    const double devices = std::max(static_cast<double>(roster_.device_count()), 50.0);
    device.turn = ramp_.NextTurn(now, settings_.ramp / devices, settings_.ramp);
    device.busy_at = now;
    if (*device.turn > now) turns_.emplace(*device.turn, worker.instance);
  }
  if (paused) return v1::Order::PAUSE;
  if (quarantined) return v1::Order::QUARANTINE;
  return device.turn && *device.turn <= now ? v1::Order::NONE : v1::Order::RAMP;
}

DeviceState Farm::StateOf(const WorkerRecord& worker, const DeviceRecord& device, Instant now) const {
  using enum DeviceState;
  if (!worker.stream) return kOffline;
  if (device.hold == v1::Order::PAUSE) {
    if (IsPausedAt(device.decision, unix_time_)) return kPaused;
    return off_schedule_ ? kOffSchedule : kPowerCap;
  }
  if (device.hold == v1::Order::QUARANTINE) return kQuarantined;
  if (now - device.reported_at > kSilenceTime) return kSilent;
  switch (device.activity()) {
    case v1::Report::HASHING:
      return device.report->run() == dispatcher_.run() && dispatcher_.IsLive(device.report->job()) ? kHashing : kStale;
    case v1::Report::WAITING:
      if (device.hold == v1::Order::RAMP && has_job()) return kRamping;
      return device.out_of_space ? kNoSpace : kNoJob;
    case v1::Report::RAMPING: return kRamping;
    case v1::Report::TOO_HOT: return kTooHot;
    case v1::Report::FAULTED: return kFaulted;
    case v1::Report::MISSING: return kMissing;
    default: return kPreparing;
  }
}

void Farm::RaiseAlarm(const WorkerRecord& worker, DeviceRecord& device, Instant now) {
  if (!worker.stream || !device.report) return;
  CardAlarm::Trouble trouble = CardAlarm::TroubleIn(*device.report);
  if (std::string suspicion = device.judge.Suspicion(); trouble.kind.empty() && !suspicion.empty()) {
    trouble = {"card_suspect", std::move(suspicion)};
  }
  if (device.conduct.IsQuarantined(now)) trouble = {"card_quarantined", device.conduct.reason};
  const auto event = device.alarm.Update(trouble, IsHashing(device.ledger.state()), worker.name, device.info);
  if (event) effects_.OnEvent(*event);
}

StatusOr<std::uint32_t> Farm::Steer(const v1::SteerRequest& request, bool paused, Instant now) {
  unix_time_ = effects_.UnixTime();
  if (paused && request.until() != 0 && !(request.until() > unix_time_ && std::isfinite(request.until()))) {
    return Invalid("the pause would be over already: give a time in the future");
  }
  const auto named = roster_.by_name().find(request.worker());
  const bool is_here = named != roster_.by_name().end();
  if (!request.worker().empty() && !is_here && !steering_.Knows(request.worker())) {
    return Failure("the farm has no worker '{}': `adit status` lists them", Printable(request.worker()));
  }
  std::string id;
  if (!request.device().empty()) {
    ADIT_ASSIGN(id, is_here ? named->second.IdOf(request.device()) : Failure("name a worker that is in the farm too"));
  }
  v1::Decision decision;
  decision.set_paused(paused);
  decision.set_made_at(unix_time_);
  decision.set_until(paused ? request.until() : 0);
  if (!steering_.Decide(request.worker(), id, decision)) return Failure("too many pauses: resume the whole farm first");

  std::uint32_t count = 0;
  for (WorkerRecord& worker : roster_.by_name() | std::views::values) {
    if (!request.worker().empty() && request.worker() != worker.name) continue;
    for (DeviceRecord& device : worker.devices) {
      if (!id.empty() && id != device.info.id()) continue;
      ++count;
      device.decision = decision;
      if (paused || id.empty() || !device.conduct.IsQuarantined(now)) continue;
      device.conduct.quarantined_until = now;
      Note(worker, device);
    }
    worker.orders_are_due = true;
    Update(worker, false, now);
  }
  effects_.OnMemoryChanged();
  return count;
}

v1::Memory Farm::Remember(Instant now) const {
  v1::Memory memory;
  steering_.Remember(memory);
  const double unix_time = effects_.UnixTime();
  for (const auto& [card, conduct] : conducts_) {
    v1::Memory::Conduct& entry = *memory.add_conducts();
    entry.set_card(card);
    entry.set_strikes(conduct.strikes);
    entry.set_quarantined_until(unix_time + (conduct.quarantined_until - now).count());
    entry.set_probation_seconds(conduct.probation.count());
    entry.set_reason(conduct.reason);
  }
  return memory;
}

void Farm::Recall(const v1::Memory& memory, const Tally& shares, double accepted_hashes, Instant now) {
  shares_ = shares;
  accepted_hashes_ = accepted_hashes;
  steering_.Recall(memory);
  unix_time_ = effects_.UnixTime();
  KeepSchedule();
  for (const v1::Memory::Conduct& entry : memory.conducts()) {
    const Seconds left = std::min(Seconds(entry.quarantined_until() - unix_time_), Conduct::kLongestQuarantine);
    conducts_[entry.card()] = {entry.strikes(), now + left, Seconds(entry.probation_seconds()), entry.reason()};
  }
}

}  // namespace adit
