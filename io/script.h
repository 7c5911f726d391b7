#pragma once

#include <sys/types.h>

#include <deque>
#include <map>
#include <string>

#include "io/event_loop.h"

namespace adit {

// Runs the operator's shell command, one run at a time, and never waits for it.
class Script {
 public:
  using Variables = std::map<std::string, std::string>;
  static constexpr std::size_t kMaxWaiting = 1000;  // past this, a run is dropped
  static constexpr Seconds kPatience = 60s;         // past this, it is killed

  Script(EventLoop& loop, std::string command) : loop_(loop), command_(std::move(command)) {}

  // The variables go into its environment, so nothing in them is ever read by the shell.
  void Run(Variables variables);

 private:
  void Step();
  void Start(const Variables& variables);

  EventLoop& loop_;
  std::string command_;
  std::deque<Variables> waiting_;
  pid_t running_ = 0;
  Instant started_at_;
  Subscription steps_;
};

}  // namespace adit
