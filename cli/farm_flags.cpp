#include "cli/farm_flags.h"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include <array>

#include "cli/farm_view.h"
#include "io/listen.h"
#include "proto/messages.h"

namespace adit::cli {
namespace {

constexpr Seconds kSummaryPeriod = 10s;

Address DefaultAddress(std::uint16_t port, bool any_port_will_do) {
  const Address usual{"127.0.0.1", port};
  return any_port_will_do && !Listenable(usual, "").ok() ? Address{usual.host, 0} : usual;
}

StatusOr<std::string> ParseName(const std::string& text) {
  if (!text.empty() && text.size() <= kMaxNameBytes) return text;
  return Invalid("a name must have 1 to {} bytes", kMaxNameBytes);
}

}  // namespace

void TimeLimit::Run(EventLoop& loop) const {
  const Subscription end = limit_ ? loop.After(*limit_, [&loop] { loop.Stop(); }) : nullptr;
  loop.Run();
}

Status LinkPolicy::Allow(const Address& address) const {
  if (insecure_ || address.IsLoopback()) return OkStatus();
  return Invalid("{} is not loopback, and the link would be open to that network: add --insecure if you trust it",
                 address.ToString());
}

Flags CoordinatorOptions::flags() {
  return {{"--listen", "HOST:PORT", fmt::format("For workers and operators (default: 127.0.0.1:{})", kFarmPort),
           Into(listen_, HostAndPort)},
          {"--http", "HOST:PORT", fmt::format("For /metrics, /healthz and /readyz (default: 127.0.0.1:{})", kHttpPort),
           Into(http_, HostAndPort)},
          {"--data-dir", "DIR", "For the coordinator's state; this version stores none", Into(data_dir_)},
          {"--max-share-rate", "N",
           fmt::format("Mine harder shares rather than send more a second (default: {})", max_share_rate_),
           Into(max_share_rate_, Between(0.001, 1e5))},
          links_.flag()};
}

StatusOr<CoordinatorSettings> CoordinatorOptions::Settle(bool any_port_will_do) const {
  if (listen_) ADIT_TRY(links_.Allow(*listen_));
  return CoordinatorSettings{.listen = listen_ ? *listen_ : DefaultAddress(kFarmPort, any_port_will_do),
                             .http = http_ ? *http_ : DefaultAddress(kHttpPort, any_port_will_do),
                             .max_share_rate = max_share_rate_};
}

StatusOr<Address> CoordinatorAddress(const std::string& text) { return Address::Parse(text, kFarmPort); }

Flag NameFlag(std::string& name) {
  std::array<char, kMaxNameBytes + 1> host{};
  gethostname(host.data(), kMaxNameBytes);
  name = host.data();
  return {"--name", "NAME", "The worker's name in the farm (default: the host's)", Into(name, ParseName)};
}

void RunFarm(EventLoop& loop, Coordinator& coordinator, const TimeLimit& limit) {
  const Subscription summaries =
      loop.Every(kSummaryPeriod, [&] { spdlog::info("{}", FarmSummary(coordinator.Snapshot())); });
  limit.Run(loop);
  fmt::print("{}", FarmTable(coordinator.Finish()));
}

}  // namespace adit::cli
