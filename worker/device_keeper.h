#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "adit/v1/farm.pb.h"
#include "io/child.h"
#include "io/event_loop.h"
#include "kernels/runtime/selection.h"

namespace adit {

// Keeps one device's process running. However often that is restarted, the coordinator sees one device whose totals
// only grow.
class DeviceKeeper {
 public:
  static constexpr Seconds kFirstRestart = 1s;
  static constexpr Seconds kLongestRestart = 60s;

  DeviceKeeper(EventLoop& loop, ChosenDevice chosen, std::function<void(v1::WorkerMessage)> on_message);
  DeviceKeeper(const DeviceKeeper&) = delete;
  DeviceKeeper& operator=(const DeviceKeeper&) = delete;

  // Never waits. The message holds only this device's leases.
  void Send(const v1::CoordinatorMessage& message);
  // While nobody listens, the device stalls on its next hit.
  void Listen(bool listening);
  // Lets it die while the others do: a driver takes a while to clean up.
  void Kill() const;

 private:
  void Start();
  void Write();
  void Read();
  void Pass(v1::WorkerMessage message);
  void Bury();
  void Restart(const std::string& fault);

  EventLoop& loop_;
  const ChosenDevice chosen_;
  const std::function<void(v1::WorkerMessage)> on_message_;

  std::shared_ptr<Child> child_;
  Instant started_at_;
  bool listening_ = true;
  Subscription readable_;
  Subscription writable_;
  Subscription restart_;
  Backoff backoff_{kFirstRestart, kLongestRestart};

  std::optional<v1::CoordinatorMessage> waiting_;
  v1::CoordinatorMessage sent_job_;  // without its leases
  std::uint64_t sent_lease_ = 0;
  v1::Report latest_;
  v1::Report before_restart_;
};

}  // namespace adit
