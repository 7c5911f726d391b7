#pragma once

#include "io/event_loop.h"
#include "io/network.h"

namespace adit {

// The real network. libcurl makes the connections for lines too, so both kinds try every DNS answer in the same way.
OpenNetwork RealNetwork(EventLoop& loop);

}  // namespace adit
