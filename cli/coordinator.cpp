#include <memory>

#include "cli/farm_flags.h"
#include "cli/pool_flags.h"

namespace adit::cli {
namespace {

struct CoordinatorCommand {
  PoolOptions pools;
  CoordinatorOptions coordinator;
  TimeLimit limit;

  Status Run() const {
    ADIT_ASSIGN(const UpstreamSettings upstream, pools.Settle());
    EventLoop loop;
    ADIT_ASSIGN(CoordinatorSettings settings, coordinator.Settle(loop, false));
    settings.upstream = upstream;
    ADIT_ASSIGN(const auto running, Coordinator::Start(loop, settings));
    RunFarm(loop, *running, limit);
    return OkStatus();
  }
};

}  // namespace

Command Coordinate() {
  const auto self = std::make_shared<CoordinatorCommand>();
  return {.name = "coordinator",
          .summary = "Hold the link to the pool or node, and share its work among workers",
          .example =
              "adit coordinator -a erc918 -o http://pool.example:8080 -u 0xYOUR_ADDRESS --listen 0.0.0.0:7918 "
              "--credentials coordinator.pem",
          .flags = {self->pools.flags(), self->coordinator.flags(), {self->limit.flag()}},
          .run = [self] { return self->Run(); }};
}

}  // namespace adit::cli
