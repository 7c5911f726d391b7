#include "io/heap.h"

#include <malloc.h>

namespace adit {

Subscription KeepHeapTrimmed(EventLoop& loop) {
  // malloc_trim skips the top of each arena but the first, which only this threshold releases. Setting it also stops
  // glibc from raising it, and the size from which a block has a mapping of its own, when a large block is freed.
  mallopt(M_TRIM_THRESHOLD, 128 << 10);  // NOLINT(concurrency-mt-unsafe): it takes malloc's lock
  return loop.Every(5s, [] { malloc_trim(0); });
}

}  // namespace adit
