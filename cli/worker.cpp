#include <memory>

#include "cli/device_flags.h"
#include "cli/farm_flags.h"
#include "worker/children.h"
#include "worker/supervisor.h"

namespace adit::cli {
namespace {

struct WorkerCommand {
  WorkerSettings settings;
  DeviceRequest devices;
  LinkPolicy links;
  TimeLimit limit;

  Status AddCoordinator(const std::string& text) {
    return Into(settings.coordinators.emplace_back(), CoordinatorAddress)(text);
  }

  Status Run() {
    if (settings.coordinators.empty()) settings.coordinators = {{"127.0.0.1", kFarmPort}};
    for (const Address& address : settings.coordinators) ADIT_TRY(links.Allow(address));
    EventLoop loop;
    ADIT_ASSIGN(settings.devices, ProbeDevices(devices));
    ADIT_ASSIGN(const auto supervisor, Supervisor::Start(loop, settings));
    limit.Run(loop);
    return OkStatus();
  }
};

}  // namespace

Command Work() {
  const auto self = std::make_shared<WorkerCommand>();
  return {.name = "worker",
          .summary = "Put this host's devices to work for a coordinator",
          .example = "adit worker --coordinator 10.0.0.1:7918 --insecure --name rig1",
          .flags = {{Repeated({"--coordinator", "HOST:PORT",
                               fmt::format("Each further one is tried in turn (default: 127.0.0.1:{})", kFarmPort),
                               std::bind_front(&WorkerCommand::AddCoordinator, self.get())}),
                     NameFlag(self->settings.name),
                     {"--http", "HOST:PORT", "Serve /metrics, /healthz and /readyz",
                      Into(self->settings.http, HostAndPort)},
                     self->links.flag(),
                     self->limit.flag()},
                    DeviceFlags(self->devices)},
          .run = [self] { return self->Run(); }};
}

Command ProbeProcess() { return {.name = kProbeCommand, .run = RunProbeProcess}; }
Command DeviceProcess() { return {.name = kDeviceCommand, .run = RunDeviceProcess}; }

}  // namespace adit::cli
