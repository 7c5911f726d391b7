// What the commands that run, or speak to, a farm have in common.
#pragma once

#include <optional>
#include <string>

#include "cli/command.h"
#include "coordinator/coordinator.h"
#include "io/event_loop.h"

namespace adit::cli {

inline constexpr std::uint16_t kFarmPort = 7918;
inline constexpr std::uint16_t kHttpPort = 9918;

class TimeLimit {
 public:
  Flag flag() { return {"--time-limit", "SECONDS", "Stop after this long", Into(limit_, Duration)}; }
  void Run(EventLoop& loop) const;  // until the limit, SIGINT or SIGTERM

 private:
  std::optional<Seconds> limit_;
};

// Links between coordinator, workers and operator are neither encrypted nor authenticated.
class LinkPolicy {
 public:
  Flag flag() {
    return Switch("--insecure", "Allow the farm's plain links off loopback, on a network that you trust", insecure_);
  }
  Status Allow(const Address& address) const;

 private:
  bool insecure_ = false;
};

class CoordinatorOptions {
 public:
  Flags flags();
  // Where a default port is taken, a farm that needs no fixed address takes any.
  StatusOr<CoordinatorSettings> Settle(bool any_port_will_do) const;

 private:
  std::optional<Address> listen_;
  std::optional<Address> http_;
  std::string data_dir_;
  double max_share_rate_ = CoordinatorSettings().max_share_rate;
  LinkPolicy links_;
};

StatusOr<Address> CoordinatorAddress(const std::string& text);
Flag NameFlag(std::string& name);  // and sets its default

// Runs the loop with a line of figures in the log now and then, and prints the farm's last state.
void RunFarm(EventLoop& loop, Coordinator& coordinator, const TimeLimit& limit);

}  // namespace adit::cli
