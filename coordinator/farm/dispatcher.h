#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "adit/v1/farm.pb.h"
#include "coordinator/farm/allocator.h"
#include "coordinator/farm/check_budget.h"
#include "coordinator/farm/roster.h"
#include "coordinator/farm/settings.h"
#include "coordinator/job.h"

namespace adit {

// The way down: knows which jobs are live, and cuts the newest into leases.
class Dispatcher {
 public:
  static constexpr std::size_t kMaxLiveJobs = 64;  // past this, the oldest is void
  static constexpr std::size_t kLeasesHeld = 2;    // one to work on, one in hand
  static constexpr Seconds kLeaseTime = 5s;
  static constexpr Seconds kShortestLease = 100ms;

  // `settings` must outlive it, and may change.
  Dispatcher(std::uint64_t run, const FarmSettings& settings, std::size_t check_threads)
      : run_(run), settings_(settings), check_threads_(check_threads) {}

  void Begin(Job job, std::size_t workers);
  void Void(SessionId session);
  void Close();  // from now on no job is current, though they are still live

  std::uint64_t run() const { return run_; }
  std::uint64_t newest_id() const { return newest_id_; }
  bool IsLive(std::uint64_t job_id) const { return live_.contains(job_id); }
  const Job* current() const;  // null while there is none
  Seconds Room() const;        // until all its positions are leased
  CheckBudget budget() const { return {settings_, check_threads_, hash_seconds_}; }

  // Tells a worker the current job, or to idle.
  const v1::CoordinatorMessage& announcement() const { return announcement_; }

  // Keeps the device's part in the farm's capacity up to date.
  void Weigh(DeviceRecord& device, bool available);
  // Adds to `message` the leases that the worker's devices lack. All the farm's devices share the audit budget.
  void TopUp(WorkerRecord& worker, std::size_t all_devices, v1::CoordinatorMessage& message);

  // What hardening costs the operator; empty while there is none.
  std::string HardeningWarning() const;
  v1::Detection Detection(std::size_t all_devices) const;

 private:
  static v1::CoordinatorMessage Idle();

  // How often the current job's target is halved, so that the farm's shares do not flood the pool.
  int Hardening() const;
  double LeastRate() const;
  int AuditHalvings(std::size_t all_devices) const;  // from a device's proofs to its audits
  Judge::Bits BitsFor(const DeviceRecord& device, std::size_t all_devices) const;
  void Grant(DeviceRecord& device, std::uint32_t index, int hardening, Judge::Bits bits,
             v1::CoordinatorMessage& message);

  const std::uint64_t run_;
  const FarmSettings& settings_;
  const std::size_t check_threads_;
  double hash_seconds_ = Algorithm().hash_seconds;  // of the newest job
  bool closed_ = false;
  std::map<std::uint64_t, std::shared_ptr<const Job>> live_;
  std::uint64_t newest_id_ = 0;
  v1::CoordinatorMessage announcement_ = Idle();
  Allocator allocator_;
  std::uint64_t last_lease_id_ = 0;
  double capacity_ = 0;  // a sum of whole numbers, so it does not drift
  std::size_t able_devices_ = 0;
};

}  // namespace adit
