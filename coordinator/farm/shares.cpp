// The way up: a hit is claimed against its lease, re-hashed, submitted, and counted once.
#include <spdlog/spdlog.h>

#include "coordinator/farm/farm.h"
#include "proto/messages.h"

namespace adit {

Status Farm::TakeHit(WorkerRecord& worker, const v1::Hit& hit) {
  if (hit.number() <= worker.hits_received) return OkStatus();  // resent over a new stream
  if (hit.device() >= worker.devices.size()) return Invalid("a hit names a device that the hello did not");
  if (worker.hits_in_check >= kMaxUnacknowledgedHits || hits_in_check_ >= kMaxHitsInCheck) {
    return Failure("hits come faster than they can be checked");  // the worker keeps the rest, and sends them again
  }
  worker.hits_received = hit.number();

  Share share{.position = FromMessage(hit.position()), .worker = worker.instance, .device = hit.device()};
  LeaseBook& leases = worker.devices[hit.device()].leases;
  const auto claim = hit.run() == dispatcher_.run() ? leases.Claim(hit.lease(), share.position) : Outcome::kStale;
  if (const Outcome* end = std::get_if<Outcome>(&claim)) {
    OnOutcome(share, *end);
    return OkStatus();
  }
  const Lease& lease = *std::get<const Lease*>(claim);
  share.job = lease.job;
  share.hardening = lease.hardening;
  ++worker.hits_in_check;
  ++hits_in_check_;
  effects_.Check(std::move(share));
  return OkStatus();
}

void Farm::OnChecked(const Share& share) {
  --hits_in_check_;
  if (WorkerRecord* worker = roster_.Find(share.worker); worker != nullptr && worker->hits_in_check > 0) {
    --worker->hits_in_check;
    Acknowledge(*worker);
  }
  if (!share.algorithm().Meets(share.digest, share.target())) return OnOutcome(share, Outcome::kInvalid);
  if (DeviceRecord* device = FinderOf(share)) device->meter.Prove(ExpectedHashes(share.target()));
  if (!dispatcher_.IsLive(share.job->id)) return OnOutcome(share, Outcome::kStale);
  effects_.Submit(share);
}

// Only once its hits are checked, which holds a worker to the pace of the checking.
void Farm::Acknowledge(const WorkerRecord& worker) {
  if (!worker.stream || worker.hits_in_check > 0) return;
  v1::CoordinatorMessage message;
  message.set_acknowledged(worker.hits_received);
  effects_.Send(*worker.stream, message);
}

void Farm::OnOutcome(const Share& share, Outcome outcome) {
  shares_.Count(outcome);
  DeviceRecord* device = FinderOf(share);
  if (device == nullptr) return;
  device->shares.Count(outcome);
  if (outcome == Outcome::kInvalid && device->shares[outcome] == 1) {
    spdlog::warn("{} of worker {} found a share that is wrong: lower its clocks", device->info.id(),
                 roster_.Find(share.worker)->name);
  }
}

DeviceRecord* Farm::FinderOf(const Share& share) {
  WorkerRecord* worker = roster_.Find(share.worker);
  return worker != nullptr && share.device < worker->devices.size() ? &worker->devices[share.device] : nullptr;
}

}  // namespace adit
