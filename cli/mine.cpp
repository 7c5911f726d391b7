#include <memory>

#include "cli/device_flags.h"
#include "cli/farm_flags.h"
#include "cli/pool_flags.h"
#include "worker/children.h"
#include "worker/supervisor.h"

namespace adit::cli {
namespace {

struct MineCommand {
  PoolOptions pools;
  DeviceRequest devices;
  std::string name;
  CoordinatorOptions coordinator;
  TimeLimit limit;

  Status Run() const {
    ADIT_ASSIGN(CoordinatorSettings settings, coordinator.Settle(true));
    ADIT_ASSIGN(settings.upstream, pools.Settle());
    EventLoop loop;
    ADIT_ASSIGN(const std::vector<ChosenDevice> chosen, ProbeDevices(devices));
    ADIT_ASSIGN(const auto running, Coordinator::Start(loop, settings));
    ADIT_ASSIGN(const auto worker,
                Supervisor::Start(loop, {.name = name, .coordinators = {running->local_address()}, .devices = chosen}));
    RunFarm(loop, *running, limit);
    return OkStatus();
  }
};

}  // namespace

Command Mine() {
  const auto self = std::make_shared<MineCommand>();
  return {.name = "mine",
          .summary = "Mine on one rig: a coordinator and a worker in one",
          .example = "adit mine -a gostd -o stratum+tcp://pool.example:3333 -u YOUR_LOGIN -p x",
          .flags = {self->pools.flags(),
                    DeviceFlags(self->devices),
                    self->coordinator.flags(),
                    {NameFlag(self->name), self->limit.flag()}},
          .run = [self] { return self->Run(); }};
}

}  // namespace adit::cli
