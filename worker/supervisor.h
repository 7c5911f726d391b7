#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/address.h"
#include "io/event_loop.h"
#include "io/http_server.h"
#include "worker/coordinator_link.h"
#include "worker/device_keeper.h"
#include "worker/outbox.h"

namespace adit {

struct WorkerSettings {
  std::string name;
  std::vector<Address> coordinators;  // best first
  std::optional<Address> http;
  std::vector<ChosenDevice> devices;
};

// A worker's main process: jobs and leases go down to the devices, hits and reports go up. It loads no GPU driver.
// Destroy it only once the loop has ended.
class Supervisor {
 public:
  static StatusOr<std::unique_ptr<Supervisor>> Start(EventLoop& loop, const WorkerSettings& settings);
  explicit Supervisor(v1::Hello hello) : outbox_(std::move(hello)) {}
  ~Supervisor();
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;

 private:
  void FromCoordinator(const v1::CoordinatorMessage& message);
  void FromDevice(std::uint32_t device, v1::WorkerMessage message);
  void ListenWhileThereIsRoom();
  std::string NotReady() const;
  std::string Metrics() const;

  Outbox outbox_;
  std::deque<DeviceKeeper> devices_;
  std::unique_ptr<CoordinatorLink> link_;
  std::unique_ptr<HttpServer> http_;
};

}  // namespace adit
