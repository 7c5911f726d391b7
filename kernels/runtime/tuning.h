// Makes a device ready to mine: every variant that it can run is tested and timed, and the fastest is kept.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/clock.h"
#include "common/status.h"
#include "kernels/algorithm.h"
#include "kernels/runtime/engine.h"
#include "kernels/runtime/searcher.h"

namespace adit {

struct TunedKernel {
  std::string name;
  std::unique_ptr<Searcher> searcher;
  double hashes_per_second = 0;
};

// Loads one variant, tests it, and sizes its launches unless `intensity` (log2 of the size) does. None takes
// over a second.
StatusOr<TunedKernel> Tune(const Algorithm& algorithm, const Variant& variant, std::optional<double> intensity);

// A variant that fails is passed over with a warning. Fails if all do.
StatusOr<TunedKernel> TuneFastest(const Algorithm& algorithm, const std::vector<Variant>& variants,
                                  std::optional<double> intensity);

// Hashes per second, by the host's clock, with launches back to back. Fails unless every hit is right and there are
// about as many as chance gives: a kernel that skips its work is fast too. `rough_rate` sets how rare hits are made.
StatusOr<double> MeasureRate(const Algorithm& algorithm, Searcher& searcher, Seconds duration, double rough_rate);

}  // namespace adit
