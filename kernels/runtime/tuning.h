// Makes a device ready to mine: every candidate that it can run is tested and timed, and the fastest is kept.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/clock.h"
#include "common/status.h"
#include "kernels/runtime/engine.h"
#include "kernels/runtime/searcher.h"
#include "kernels/runtime/self_test.h"
#include "kernels/stage.h"

namespace adit {

// What timing found out.
struct Tuning {
  std::string name;
  std::uint64_t launch_size = 0;
  double hashes_per_second = 0;
};

struct TunedKernel {
  std::string name;
  std::unique_ptr<Searcher> searcher;
  double hashes_per_second = 0;
  std::optional<Stage> stage;
  std::vector<KnownSearch> tests;  // The kernel has passed these.

  Tuning tuning() const { return {name, searcher->launch_size(), hashes_per_second}; }
  void Adopt(const Tuning& tuning) {
    searcher->set_launch_size(tuning.launch_size);
    hashes_per_second = tuning.hashes_per_second;
  }
};

// Loads one candidate, tests it, and sizes its launches unless `intensity` (log2 of the size) does. None takes
// over a second.
StatusOr<TunedKernel> Tune(const Stage& stage, const KernelCandidate& candidate, std::optional<double> intensity);

// Returns a stage's KnownSearches. A caller may have begun to work them out.
using TestsOf = std::function<StatusOr<std::vector<KnownSearch>>(const Stage& stage)>;

// A candidate that fails is passed over with a warning. Fails if all do.
StatusOr<TunedKernel> TuneFastest(const Stage& stage, const std::vector<KernelCandidate>& candidates,
                                  std::optional<double> intensity, const TestsOf& tests_of = KnownSearches);

// Loads and tests, but does not time, the candidate that was the fastest at another stage. Should it fail here, another
// takes its place.
StatusOr<TunedKernel> Reload(const Stage& stage, std::vector<KernelCandidate> candidates, const Tuning& tuning,
                             const std::vector<KnownSearch>& tests);

// Hashes per second, by the host's clock, with launches back to back. Fails unless the hits are right (all, or as many
// as the CPU can check meanwhile) and about as many as chance gives: a kernel that skips its work is fast too.
// `rough_rate` sets how rare hits are made.
StatusOr<double> MeasureRate(const Stage& stage, Searcher& searcher, Seconds duration, double rough_rate);

}  // namespace adit
