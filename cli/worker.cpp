#include <memory>

#include "cli/farm_flags.h"
#include "rehearsal/simulated_card.h"
#include "worker/children.h"

namespace adit::cli {
namespace {

struct WorkerCommand {
  std::vector<Address> coordinators;
  std::optional<Address> http;
  WorkerOptions worker;
  LinkOptions link;
  EventOptions events;
  TimeLimit limit;

  Status AddCoordinators(const std::string& text) {
    ADIT_ASSIGN(const std::vector<std::string> addresses, List(text));
    for (const std::string& address : addresses)
      ADIT_TRY(Into(coordinators.emplace_back(), CoordinatorAddress)(address));
    return OkStatus();
  }

  Status Run() {
    if (coordinators.empty()) coordinators = {{"127.0.0.1", kFarmPort}};
    ADIT_ASSIGN(const auto credentials, link.Open(coordinators));
    if (credentials && credentials->identity().role == Role::kOperator) {
      return Invalid("--credentials is for the role of operator: give worker.pem");
    }
    EventLoop loop;
    ADIT_ASSIGN(WorkerSettings settings, worker.Settle());
    settings.link = {coordinators, credentials};
    settings.http = http;
    settings.on_event = events.Open(loop);
    ADIT_ASSIGN(const auto supervisor, Supervisor::Start(loop, settings));
    limit.Run(loop, {supervisor->Draining()});
    return OkStatus();
  }
};

}  // namespace

Command Work() {
  const auto self = std::make_shared<WorkerCommand>();
  return {.name = "worker",
          .summary = "Put this host's devices to work for a coordinator",
          .example = "adit worker --coordinator 10.0.0.1:7918 --credentials worker.pem --name rig1",
          .flags = {{Repeated({"--coordinator", "HOST:PORT",
                               fmt::format("Each further one is a standby (default: 127.0.0.1:{})", kFarmPort),
                               std::bind_front(&WorkerCommand::AddCoordinators, self.get())}),
                     {"--http", "HOST:PORT", "Serve /metrics, /healthz and /readyz", Into(self->http, HostAndPort)},
                     self->events.flag(),
                     self->limit.flag()},
                    self->link.flags(),
                    self->worker.flags()},
          .run = [self] { return self->Run(); }};
}

Command ProbeProcess() { return {.name = kProbeCommand, .run = RunProbeProcess}; }
Command DeviceProcess() {
  return {.name = kDeviceCommand, .run = [] { return RunDeviceProcess(rehearsal::WithSimulatedCards()); }};
}

}  // namespace adit::cli
