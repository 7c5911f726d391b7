// Pure code is told the time; only adapters call Now(). The clock is monotonic, so setting the date moves nothing.
#pragma once

#include <algorithm>
#include <chrono>

namespace adit {

using Seconds = std::chrono::duration<double>;
using Instant = std::chrono::time_point<std::chrono::steady_clock, Seconds>;
using namespace std::chrono_literals;

inline Instant Now() { return std::chrono::steady_clock::now(); }

// Waits that double, up to a limit.
class Backoff {
 public:
  Backoff(Seconds first, Seconds longest) : first_(first), longest_(longest), next_(first) {}

  Seconds Next() {
    const Seconds wait = std::min(next_, longest_);
    next_ = 2 * wait;
    return wait;
  }
  void Reset() { next_ = first_; }

 private:
  Seconds first_;
  Seconds longest_;
  Seconds next_;
};

}  // namespace adit
