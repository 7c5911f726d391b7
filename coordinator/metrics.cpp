#include "coordinator/metrics.h"

#include <algorithm>
#include <limits>
#include <map>

#include "io/exposition.h"

namespace adit {
namespace {

using enum prometheus::MetricType;

constexpr Metric kProvenHashes{Counter, "adit_proven_hashes_total", "Hashes that a device's checked hits stand for."};
constexpr Metric kShares{Counter, "adit_shares_total", "Shares, by their one result."};
constexpr Metric kDeviceSeconds{Counter, "adit_device_seconds_total", "A device's time, by the state it was in."};
constexpr Metric kDeviceInfo{Gauge, "adit_device_info", "Always 1; the labels describe a device."};
constexpr Metric kWorkers{Gauge, "adit_workers", "Workers that are connected."};
constexpr Metric kUpstreamUp{Gauge, "adit_upstream_up", "1 for the pool or node that the farm mines on, else 0."};
constexpr Metric kJobSwitch{Histogram, "adit_job_switch_seconds",
                            "From a job's arrival until a device has reported that it hashes it."};

// Protobuf's maps have no fixed order.
std::map<std::string, double> Sorted(const google::protobuf::Map<std::string, double>& map) {
  return {map.begin(), map.end()};
}

prometheus::ClientMetric::Histogram Converted(const v1::Histogram& histogram) {
  const auto count = static_cast<std::uint64_t>(histogram.count());
  prometheus::ClientMetric::Histogram converted{count, histogram.sum(), {}};
  for (const v1::Histogram::Bucket& bucket : histogram.buckets()) {
    converted.bucket.push_back({static_cast<std::uint64_t>(bucket.count()), bucket.at_most()});
  }
  converted.bucket.push_back({count, std::numeric_limits<double>::infinity()});
  return converted;
}

void AddDevice(const std::string& worker, const v1::DeviceStatus& device, Exposition& metrics) {
  const auto labels = [&](Exposition::Labels more) {
    more.insert(more.begin(), {{"worker", worker}, {"device", device.id()}});
    return more;
  };
  metrics.Add(kHashesMetric, labels({}), device.hashes());
  metrics.Add(kProvenHashes, labels({}), device.proven_hashes());
  for (const auto& [state, seconds] : Sorted(device.seconds())) {
    metrics.Add(kDeviceSeconds, labels({{"state", state}}), seconds);
  }
  metrics.Add(
      kDeviceInfo,
      labels(
          {{"uuid", device.uuid()}, {"pci", device.pci()}, {"model", device.model()}, {"backend", device.backend()}}),
      1);
}

}  // namespace

std::string RenderMetrics(const v1::FarmStatus& farm) {
  Exposition metrics;
  for (const auto& [result, count] : Sorted(farm.shares())) metrics.Add(kShares, {{"result", result}}, count);
  for (const v1::UpstreamStatus& upstream : farm.upstreams()) {
    metrics.Add(kUpstreamUp, {{"upstream", upstream.url()}}, upstream.state() == "mining" ? 1 : 0);
  }
  metrics.Add(kJobSwitch, Converted(farm.job_switch_seconds()));
  metrics.Add(kWorkers, {}, static_cast<double>(std::ranges::count_if(farm.workers(), &v1::WorkerStatus::connected)));
  for (const v1::WorkerStatus& worker : farm.workers()) {
    for (const v1::DeviceStatus& device : worker.devices()) AddDevice(worker.name(), device, metrics);
  }
  return metrics.Text();
}

}  // namespace adit
