#include "kernels/runtime/tuning.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <cmath>

#include "common/rate.h"
#include "kernels/runtime/self_test.h"

namespace adit {
namespace {

constexpr std::uint64_t kFirstLaunchSize = 4096;
constexpr double kMaxGrowth = 16;  // per step, lest one lucky timing ask for a launch of minutes
constexpr Seconds kTrialTime = 100ms;
constexpr Seconds kLongestLaunch = 1s;   // or the watchdog would take the device for hung
constexpr double kHitsPerSecond = 1000;  // enough to count in a trial, too few to slow a kernel

// Grows the launches until they take the ideal time. Gives the rate last seen.
StatusOr<double> SizeLaunches(const Algorithm& algorithm, Searcher& searcher) {
  const Seconds ideal = searcher.ideal_launch_time();
  while (true) {
    const auto size = static_cast<double>(searcher.launch_size());
    ADIT_ASSIGN(const double rate, MeasureRate(algorithm, searcher, 0s, size / ideal.count()));
    const double wanted = std::min<double>(rate * ideal.count(), kMaxLaunchSize);
    if (wanted < 2 * size) return rate;
    searcher.set_launch_size(static_cast<std::uint64_t>(std::min(wanted, kMaxGrowth * size)));
  }
}

}  // namespace

StatusOr<double> MeasureRate(const Algorithm& algorithm, Searcher& searcher, Seconds duration, double rough_rate) {
  Header header = HeaderOf(algorithm.known_answers.front());
  // No easier than 64 hits a launch, or the searcher would shorten the launches.
  const double hit_chance =
      std::min({kHitsPerSecond / rough_rate, 64 / static_cast<double>(searcher.launch_size()), 1.0 / 1024});
  const auto filter = static_cast<std::uint64_t>(hit_chance * 0x1p64);
  const auto passes = [&](std::uint64_t nonce) { return algorithm.Hash(header, nonce).top64() <= filter; };

  double hashes = 0;
  double hits = 0;
  bool all_right = true;
  const Instant start = Now();
  do {
    ADIT_TRY(searcher.Search(header, {0, algorithm.last_nonce()}, filter, [&](const Findings& findings) {
      hashes += static_cast<double>(findings.searched);
      hits += static_cast<double>(findings.nonces.size());
      all_right &= std::ranges::all_of(findings.nonces, passes);
      return Now() - start < duration;
    }));
    // A GPU is through a 32-bit space in under a second, and counting the same hits again would prove nothing.
    Store(std::endian::little, Load<std::uint32_t>(std::endian::little, header.bytes, 0) + 1, header.bytes, 0);
  } while (Now() - start < duration);
  const Seconds elapsed = Now() - start;

  if (!all_right) return Miscalculation("it reports hits that are wrong");
  if (const double expected = hashes * hit_chance; std::abs(hits - expected) > 7 * std::sqrt(expected) + 7) {
    return Miscalculation("it reports {} hits where chance gives about {:.0f}", hits, expected);
  }
  return hashes / elapsed.count();
}

StatusOr<TunedKernel> Tune(const Algorithm& algorithm, const Variant& variant, std::optional<double> intensity) {
  ADIT_ASSIGN(std::unique_ptr<Engine> engine, variant.load());
  auto searcher = std::make_unique<Searcher>(std::move(engine), kFirstLaunchSize);
  ADIT_TRY(SelfTest(algorithm, *searcher));
  ADIT_ASSIGN(const double rough_rate, SizeLaunches(algorithm, *searcher));
  ADIT_ASSIGN(const double rate, MeasureRate(algorithm, *searcher, kTrialTime, rough_rate));
  const double size = intensity ? std::exp2(*intensity) : rate * searcher->ideal_launch_time().count();
  searcher->set_launch_size(static_cast<std::uint64_t>(std::min(size, rate * kLongestLaunch.count())));
  return TunedKernel{variant.name, std::move(searcher), rate};
}

StatusOr<TunedKernel> TuneFastest(const Algorithm& algorithm, const std::vector<Variant>& variants,
                                  std::optional<double> intensity) {
  StatusOr<TunedKernel> best = Failure("no {} kernel fits this device", algorithm.name);
  for (const Variant& variant : variants) {
    StatusOr<TunedKernel> tuned = Tune(algorithm, variant, intensity);
    if (!tuned.ok()) {
      const Status failure(tuned.status().code(),
                           fmt::format("{} kernel '{}': {}", algorithm.name, variant.name, Reason(tuned.status())));
      if (variants.size() > 1) spdlog::warn("passing over the {}", Reason(failure));
      if (!best.ok()) best = failure;
      continue;
    }
    spdlog::debug("{} kernel '{}': {}", algorithm.name, variant.name, FormatRate(tuned->hashes_per_second));
    if (!best.ok() || tuned->hashes_per_second > best->hashes_per_second) best = std::move(tuned);
  }
  return best;
}

}  // namespace adit
