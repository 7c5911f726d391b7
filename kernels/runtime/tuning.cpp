#include "kernels/runtime/tuning.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <cmath>
#include <future>
#include <utility>

#include "common/rate.h"

namespace adit {
namespace {

constexpr std::uint32_t kFirstLaunchSize = 4096;
constexpr double kMaxGrowth = 16;  // Without a bound on each step, one lucky timing could ask for a launch of minutes.
constexpr Seconds kTrialTime = 100ms;
constexpr Seconds kLongestLaunch = 1s;   // or the watchdog would take the device for hung
constexpr double kHitsPerSecond = 1000;  // enough to count in a trial, too few to slow a kernel

// Grows the launches until they take the ideal time, starting from a guess at the rate, and returns the rate. Each step
// on the way gets a quick look. A busy host can spoil that, so a trial at the full size has the last word.
StatusOr<double> SizeLaunches(const Stage& stage, Searcher& searcher, double rate) {
  const auto wanted = [&] { return std::min<double>(rate * searcher.ideal_launch_time().count(), kMaxLaunchSize); };
  const auto is_too_small = [&] { return wanted() >= 2 * static_cast<double>(searcher.launch_size()); };
  while (true) {
    const double most = kMaxGrowth * static_cast<double>(searcher.launch_size());
    const bool is_trial = wanted() <= most;
    if (is_too_small()) searcher.set_launch_size(static_cast<std::uint64_t>(std::min(wanted(), most)));
    ADIT_ASSIGN(rate, MeasureRate(stage, searcher, is_trial ? kTrialTime : 0s, rate));
    if (is_trial && !is_too_small()) return rate;
  }
}

StatusOr<TunedKernel> LoadAndTest(const Stage& stage, const KernelCandidate& candidate,
                                  const std::vector<KnownSearch>& tests) {
  ADIT_ASSIGN(std::unique_ptr<Engine> engine, candidate.load());
  // The device may be no faster than the reference.
  auto searcher = std::make_unique<Searcher>(std::move(engine), Affordable(stage.algorithm(), 150ms, kFirstLaunchSize));
  ADIT_TRY(SelfTest(tests, *searcher));
  return TunedKernel{.name = candidate.name, .searcher = std::move(searcher), .stage = stage, .tests = tests};
}

// A busy host can only slow a trial, so the best of a kernel's trials counts.
Status Time(TunedKernel& kernel, double rough_rate, std::optional<double> intensity) {
  Searcher& searcher = *kernel.searcher;
  ADIT_ASSIGN(const double trial, SizeLaunches(*kernel.stage, searcher, rough_rate));
  const double rate = kernel.hashes_per_second = std::max(kernel.hashes_per_second, trial);
  const double size = intensity ? std::exp2(*intensity) : rate * searcher.ideal_launch_time().count();
  searcher.set_launch_size(static_cast<std::uint64_t>(std::min(size, rate * kLongestLaunch.count())));
  return OkStatus();
}

StatusOr<TunedKernel> LoadAndTime(const Stage& stage, const KernelCandidate& candidate,
                                  const std::vector<KnownSearch>& tests, std::optional<double> intensity) {
  ADIT_ASSIGN(TunedKernel kernel, LoadAndTest(stage, candidate, tests));
  Searcher& searcher = *kernel.searcher;
  const double guess = static_cast<double>(searcher.launch_size()) / searcher.ideal_launch_time().count();
  ADIT_ASSIGN(const double rough_rate, MeasureRate(stage, searcher, 0s, guess));
  ADIT_TRY(Time(kernel, rough_rate, intensity));
  return kernel;
}

// Loading may mean compiling, which the host can do for all at once, and while the device is timed. Each loads once.
std::vector<KernelCandidate> LoadingAhead(std::vector<KernelCandidate> candidates) {
  for (KernelCandidate& candidate : candidates) {
    using Loading = std::future<StatusOr<std::unique_ptr<Engine>>>;
    const auto loading = std::make_shared<Loading>(std::async(std::launch::async, candidate.load));
    candidate.load = [loading] { return loading->get(); };
  }
  return candidates;
}

Status NoneFits(const Stage& stage) { return Failure("no {} kernel fits this device", stage.algorithm().name); }

Status PassOver(const Stage& stage, const std::string& candidate, const Status& cause, bool among_others) {
  Status failure(cause.code(), fmt::format("{} kernel '{}': {}", stage.algorithm().name, candidate, Reason(cause)));
  if (among_others) spdlog::warn("passing over the {}", Reason(failure));
  return failure;
}

}  // namespace

StatusOr<double> MeasureRate(const Stage& stage, Searcher& searcher, Seconds duration, double rough_rate) {
  const Algorithm& algorithm = stage.algorithm();
  Header header = stage.Place(HeaderOf(algorithm.known_answers.front()));
  // The filter allows at most 64 hits a launch, or the searcher would shorten the launches.
  const double hit_chance =
      std::min({kHitsPerSecond / rough_rate, 64 / static_cast<double>(searcher.launch_size()), 1.0 / 1024});
  const auto filter = static_cast<std::uint64_t>(hit_chance * 0x1p64);
  const auto all_pass = [&algorithm, filter](const Header& of, const std::vector<std::uint64_t>& nonces) {
    return std::ranges::all_of(nonces,
                               [&](std::uint64_t nonce) { return algorithm.Hash(of, nonce).top64() <= filter; });
  };

  double hashes = 0;
  double hits = 0;
  bool all_right = true;
  std::future<bool> checking;  // Another thread checks, so that the device need not wait for a slow reference.
  std::vector<std::uint64_t> unchecked;
  const auto check = [&] {
    all_right &= !checking.valid() || checking.get();
    unchecked.resize(std::min<std::size_t>(unchecked.size(), Affordable(algorithm, 15ms, ~0U)));
    checking = std::async(std::launch::async, all_pass, header, std::exchange(unchecked, {}));
  };
  const Instant start = Now();
  Seconds elapsed{};
  do {
    ADIT_TRY(searcher.Search(header, {0, algorithm.last_nonce()}, filter, [&](const Findings& findings) {
      hashes += static_cast<double>(findings.searched);
      hits += static_cast<double>(findings.nonces.size());
      unchecked.insert(unchecked.end(), findings.nonces.begin(), findings.nonces.end());
      if (!unchecked.empty() && (!checking.valid() || checking.wait_for(0s) == std::future_status::ready)) check();
      return Now() - start < duration;
    }));
    elapsed = Now() - start;
    check();
    // A GPU is through a 32-bit space in under a second, and counting the same hits again would prove nothing.
    Store(std::endian::little, Load<std::uint32_t>(std::endian::little, header.bytes, 0) + 1, header.bytes, 0);
  } while (elapsed < duration);

  if (!checking.get() || !all_right) return Miscalculation("it reports hits that are wrong");
  if (const double expected = hashes * hit_chance; std::abs(hits - expected) > 7 * std::sqrt(expected) + 7) {
    return Miscalculation("it reports {} hits where chance gives about {:.0f}", hits, expected);
  }
  return hashes / elapsed.count();
}

StatusOr<TunedKernel> Tune(const Stage& stage, const KernelCandidate& candidate, std::optional<double> intensity) {
  ADIT_ASSIGN(const std::vector<KnownSearch> tests, KnownSearches(stage));
  return LoadAndTime(stage, candidate, tests, intensity);
}

StatusOr<TunedKernel> TuneFastest(const Stage& stage, const std::vector<KernelCandidate>& candidates,
                                  std::optional<double> intensity, const TestsOf& tests_of) {
  const std::vector<KernelCandidate> loading = LoadingAhead(candidates);
  ADIT_ASSIGN(const std::vector<KnownSearch> tests, tests_of(stage));
  StatusOr<TunedKernel> best = NoneFits(stage);
  for (const KernelCandidate& candidate : loading) {
    StatusOr<TunedKernel> tuned = LoadAndTime(stage, candidate, tests, intensity);
    if (!tuned.ok()) {
      const Status failure = PassOver(stage, candidate.name, tuned.status(), candidates.size() > 1);
      if (!best.ok()) best = failure;
      continue;
    }
    spdlog::debug("{} kernel '{}': {}", stage.algorithm().name, candidate.name, FormatRate(tuned->hashes_per_second));
    const auto keep_the_faster = [&] {
      if (!best.ok() || tuned->hashes_per_second > best->hashes_per_second) std::swap(best, tuned);
    };
    keep_the_faster();
    if (!tuned.ok()) continue;
    if (const Status second_trial = Time(*tuned, tuned->hashes_per_second, intensity); second_trial.ok()) {
      keep_the_faster();
    } else {
      PassOver(stage, tuned->name, second_trial, /*among_others=*/true).IgnoreError();
    }
  }
  return best;
}

StatusOr<TunedKernel> Reload(const Stage& stage, std::vector<KernelCandidate> candidates, const Tuning& tuning,
                             const std::vector<KnownSearch>& tests) {
  std::ranges::stable_partition(candidates,
                                [&](const KernelCandidate& candidate) { return candidate.name == tuning.name; });
  Status failure = NoneFits(stage);
  for (const KernelCandidate& candidate : candidates) {
    StatusOr<TunedKernel> kernel = LoadAndTest(stage, candidate, tests);
    if (kernel.ok()) {
      kernel->Adopt(tuning);
      return kernel;
    }
    failure = PassOver(stage, candidate.name, kernel.status(), candidates.size() > 1);
  }
  return failure;
}

}  // namespace adit
