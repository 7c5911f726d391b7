// Who is in the farm.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "adit/v1/farm.pb.h"
#include "common/status.h"
#include "coordinator/farm/lease_book.h"
#include "coordinator/farm/meters.h"

namespace adit {

using StreamId = std::uint64_t;

struct DeviceRecord {
  v1::DeviceInfo info;
  v1::Report report;  // the latest
  Instant reported_at;
  Ledger ledger;
  HashMeter meter;
  Tally shares;

  LeaseBook leases;
  double capacity = 0;  // hashes a second that it could give the current job
  bool out_of_space = false;
  bool switching = false;  // it was hashing when the current job came, and has yet to start on that
};

struct WorkerRecord {
  std::uint64_t instance = 0;
  std::string name;
  std::string version;
  std::string address;
  std::optional<StreamId> stream;
  Instant left_at;
  std::vector<DeviceRecord> devices;

  std::uint64_t hits_received = 0;
  std::size_t hits_in_check = 0;
};

class Roster {
 public:
  static constexpr std::size_t kMaxWorkers = 20'000;
  static constexpr std::size_t kMaxDevices = 200'000;
  static constexpr Seconds kKeptOffline = 60s;  // so that a worker can return with the hits that it holds

  // The record of this instance, new if need be. It has no stream, unless the instance has one already.
  StatusOr<WorkerRecord*> Admit(const v1::Hello& hello, Instant now);
  WorkerRecord* Find(std::uint64_t instance);
  void ForgetLongGone(Instant now);

  auto& by_name() { return workers_; }
  const auto& by_name() const { return workers_; }

 private:
  using Workers = std::map<std::string, WorkerRecord>;

  std::string FreeName(const std::string& wanted);
  Workers::iterator Forget(Workers::iterator worker);

  Workers workers_;
  std::unordered_map<std::uint64_t, WorkerRecord*> by_instance_;
  std::size_t device_count_ = 0;
};

}  // namespace adit
