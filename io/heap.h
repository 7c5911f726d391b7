#pragma once

#include "io/event_loop.h"

namespace adit {

// Gives freed memory back to the system within a few seconds. Left to itself, malloc keeps all that the process's
// greatest burst has needed.
[[nodiscard]] Subscription KeepHeapTrimmed(EventLoop& loop);

}  // namespace adit
