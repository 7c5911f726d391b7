// The farm as a value, from which `status`, the metrics and the tables are all rendered.
#include <ranges>

#include "coordinator/farm/farm.h"

namespace adit {
namespace {

void Describe(const Tally& tally, google::protobuf::Map<std::string, double>& shares) {
  for (std::size_t i = 0; i < kOutcomeNames.size(); ++i) {
    shares[std::string(kOutcomeNames[i])] = static_cast<double>(tally.counts()[i]);
  }
}

void Describe(const DelayHistogram& delays, v1::Histogram& histogram) {
  for (std::size_t i = 0; i < DelayHistogram::kBounds.size(); ++i) {
    v1::Histogram::Bucket& bucket = *histogram.add_buckets();
    bucket.set_at_most(DelayHistogram::kBounds[i]);
    bucket.set_count(static_cast<double>(delays.at_most[i]));
  }
  histogram.set_count(static_cast<double>(delays.count));
  histogram.set_sum(delays.sum.count());
}

void Describe(const DeviceRecord& device, Instant now, v1::DeviceStatus& status) {
  status.set_id(device.info.id());
  status.set_backend(device.info.backend());
  status.set_model(device.info.model());
  status.set_uuid(device.info.uuid());
  status.set_pci(device.info.pci());
  status.set_kernel(device.report.kernel());
  status.set_fault(device.report.fault());
  status.set_state(std::string(kDeviceStateNames[static_cast<std::size_t>(device.ledger.state())]));
  if (IsHashing(device.ledger.state())) {
    status.set_hashes_per_second(device.meter.claimed_per_second());
    status.set_proven_hashes_per_second(device.meter.proven_per_second());
  }
  status.set_hashes(device.meter.claimed());
  status.set_proven_hashes(device.meter.proven());
  Describe(device.shares, *status.mutable_shares());
  const Ledger::Totals totals = device.ledger.TotalsAt(now);
  for (std::size_t i = 0; i < totals.size(); ++i) {
    (*status.mutable_seconds())[std::string(kDeviceStateNames[i])] = totals[i].count();
  }
}

}  // namespace

v1::FarmStatus Farm::Snapshot(Instant now) const {
  v1::FarmStatus farm;
  farm.set_has_job(has_job());
  Describe(shares_, *farm.mutable_shares());
  Describe(job_switches_, *farm.mutable_job_switch_seconds());
  for (const WorkerRecord& worker : roster_.by_name() | std::views::values) {
    v1::WorkerStatus& status = *farm.add_workers();
    status.set_name(worker.name);
    status.set_connected(worker.stream.has_value());
    status.set_address(worker.address);
    status.set_version(worker.version);
    for (const DeviceRecord& record : worker.devices) {
      v1::DeviceStatus& device = *status.add_devices();
      Describe(record, now, device);
      farm.set_hashes_per_second(farm.hashes_per_second() + device.hashes_per_second());
      farm.set_proven_hashes_per_second(farm.proven_hashes_per_second() + device.proven_hashes_per_second());
    }
  }
  if (const std::string warning = dispatcher_.HardeningWarning(); !warning.empty()) farm.add_warnings(warning);
  return farm;
}

}  // namespace adit
