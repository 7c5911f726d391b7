#pragma once

#include <functional>
#include <string>

#include "io/event_loop.h"
#include "io/http_server.h"

namespace adit {

// Both are called on the loop.
struct Probes {
  std::function<std::string()> not_ready;  // why; empty when ready
  // Takes a snapshot, and gives what renders it. That runs on the server's thread, where it delays no job.
  std::function<std::function<std::string()>()> metrics;
};

// /metrics, /healthz, /readyz and /. A process is healthy for as long as its loop turns.
HttpServer::Handler ProbeRoutes(EventLoop& loop, Probes probes);

}  // namespace adit
