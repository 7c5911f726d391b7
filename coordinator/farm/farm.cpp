#include "coordinator/farm/farm.h"

#include <spdlog/spdlog.h>

#include <ranges>

#include "common/text.h"
#include "proto/messages.h"

namespace adit {

Farm::Farm(Effects& effects, std::uint64_t run, double max_share_rate)
    : effects_(effects), dispatcher_(run, max_share_rate) {}

// Jobs go down.

void Farm::OnJob(Job job, Instant now) {
  dispatcher_.Begin(std::move(job));
  job_came_at_ = now;
  Announce(now);
}

void Farm::OnJobsVoid(SessionId session, Instant now) {
  const bool had_job = has_job();
  dispatcher_.Void(session);
  if (had_job && !has_job()) Announce(now);
}

void Farm::Announce(Instant now) {
  // All are weighed before any is served, since the farm's whole capacity decides the target and the lease sizes.
  for (WorkerRecord& worker : roster_.by_name() | std::views::values) {
    for (DeviceRecord& device : worker.devices) {
      device.switching = has_job() && worker.stream && device.report.activity() == v1::Report::HASHING;
      dispatcher_.Weigh(device, CanHash(StateOf(worker, device, now)));
    }
  }
  for (WorkerRecord& worker : roster_.by_name() | std::views::values) Update(worker, true, now);
}

// Brings a worker's leases and its devices' states into line with all that is known.
void Farm::Update(WorkerRecord& worker, bool announce, Instant now) {
  for (DeviceRecord& device : worker.devices) {
    if (announce) {
      device.leases.DropHeld();
      device.out_of_space = false;
    }
    dispatcher_.Weigh(device, CanHash(StateOf(worker, device, now)));
  }
  v1::CoordinatorMessage message;
  if (announce) message = dispatcher_.announcement();
  dispatcher_.TopUp(worker, message);
  if (worker.stream && (announce || message.leases_size() > 0)) effects_.Send(*worker.stream, message);
  for (DeviceRecord& device : worker.devices) device.ledger.Enter(StateOf(worker, device, now), now);
}

DeviceState Farm::StateOf(const WorkerRecord& worker, const DeviceRecord& device, Instant now) const {
  const v1::Report& report = device.report;
  if (!worker.stream) return DeviceState::kOffline;
  if (report.activity() == v1::Report::PREPARING) return DeviceState::kPreparing;
  if (report.activity() == v1::Report::FAULTED) return DeviceState::kFaulted;
  if (now - device.reported_at > kSilenceTime) return DeviceState::kSilent;
  if (report.activity() != v1::Report::HASHING) {
    return device.out_of_space ? DeviceState::kNoSpace : DeviceState::kNoJob;
  }
  const bool live = report.run() == dispatcher_.run() && dispatcher_.IsLive(report.job());
  return live ? DeviceState::kHashing : DeviceState::kStale;
}

// Workers come and go.

void Farm::OnOpen(StreamId stream, std::string address, Instant now) { streams_[stream] = {std::move(address), now}; }

void Farm::OnMessage(StreamId stream, const v1::WorkerMessage& message, Instant now) {
  if (!streams_.contains(stream)) return;
  if (const Status status = Read(stream, message, now); !status.ok()) Drop(stream, status, now);
}

Status Farm::Read(StreamId id, const v1::WorkerMessage& message, Instant now) {
  if (message.has_hello() == (streams_.at(id).worker != nullptr)) return Invalid("a stream must start with one hello");
  if (message.has_hello()) ADIT_TRY(Join(id, message.hello(), now));
  WorkerRecord& worker = *streams_.at(id).worker;
  for (const v1::Hit& hit : message.hits()) ADIT_TRY(TakeHit(worker, hit));
  for (const v1::Report& report : message.reports()) ADIT_TRY(TakeReport(worker, report, now));
  Update(worker, message.has_hello(), now);
  if (message.hits_size() > 0) Acknowledge(worker);
  return OkStatus();
}

Status Farm::Join(StreamId id, const v1::Hello& hello, Instant now) {
  ADIT_ASSIGN(WorkerRecord* const worker, roster_.Admit(hello, now));
  if (worker->stream) Drop(*worker->stream, Failure("it has connected again"), now);
  Stream& stream = streams_.at(id);
  stream.worker = worker;
  worker->stream = id;
  worker->address = stream.address;
  spdlog::info("worker {} joined from {} with {} device(s)", worker->name, worker->address, worker->devices.size());
  return OkStatus();
}

Status Farm::TakeReport(WorkerRecord& worker, const v1::Report& report, Instant now) {
  if (report.device() >= worker.devices.size()) return Invalid("a report names a device that the hello did not");
  DeviceRecord& device = worker.devices[report.device()];
  v1::Report kept = report;
  kept.DiscardUnknownFields();
  kept.set_fault(Printable(report.fault()));
  kept.set_algorithm(Printable(report.algorithm(), 64));
  kept.set_kernel(Printable(report.kernel(), 64));
  if (!kept.fault().empty() && kept.fault() != device.report.fault()) {
    spdlog::warn("{} of worker {} has failed: {}", device.info.id(), worker.name, kept.fault());
  }
  device.report = kept;  // a copy, whose strings hold no more memory than they need
  device.reported_at = now;
  device.meter.Read(report.hashes(), report.microseconds());

  const bool ours = report.run() == dispatcher_.run();
  const bool hashing = report.activity() == v1::Report::HASHING;
  const bool on_newest = ours && hashing && report.job() == dispatcher_.newest_id();
  if (ours) device.leases.CloseBefore(report.oldest_lease());
  if (device.switching && on_newest) job_switches_.Add(now - job_came_at_);
  device.switching &= hashing && !on_newest;
  return OkStatus();
}

void Farm::OnClose(StreamId stream, Instant now) {
  const auto closed = streams_.extract(stream);
  if (closed.empty() || closed.mapped().worker == nullptr) return;
  WorkerRecord& worker = *closed.mapped().worker;
  spdlog::info("worker {} left", worker.name);
  worker.stream.reset();
  worker.left_at = now;
  Update(worker, false, now);
}

void Farm::Drop(StreamId stream, const Status& why, Instant now) {
  spdlog::warn("dropping the worker at {}: {}", streams_.at(stream).address, Reason(why));
  effects_.Disconnect(stream, why);
  OnClose(stream, now);
}

void Farm::Tick(Instant now) {
  std::vector<StreamId> mute;
  for (const auto& [id, stream] : streams_) {
    if (stream.worker == nullptr && now - stream.opened_at > kHelloTime) mute.push_back(id);
  }
  for (const StreamId id : mute) Drop(id, Failure("it sent no hello"), now);
  roster_.ForgetLongGone(now);
  for (WorkerRecord& worker : roster_.by_name() | std::views::values) Update(worker, false, now);
  if (const std::string warning = dispatcher_.HardeningWarning(); !warning.empty() && !warned_of_hardening_) {
    spdlog::warn("{}", warning);
    warned_of_hardening_ = true;
  }
}

}  // namespace adit
