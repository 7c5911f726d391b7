// A whole farm in memory: the real cores of coordinators and workers, the real Stratum and node protocols, the real
// journal tables and the real CPU kernel, on a fake clock and network. All that happens follows from one seed.
#pragma once

#include <cstdint>
#include <string>

namespace adit::simulation {

// Each breaks one promise of docs/reliability.md, in the wiring around the cores.
enum class Bug : std::uint8_t {
  kNone,
  kForgetsCursors,
  kSubmitsTwice,
  kSubmitsToAnyPool,
  kDropsOutcomes,
  kSendsBeforeWriting,
  kForgetsSolutions,
  kWaitsForSlowWorkers,
  kLosesOrders,
};

struct Verdict {
  std::string broken_promise;  // empty if all were kept
  std::uint64_t accepted = 0;
  std::uint64_t quarantines = 0;
  std::uint64_t trace = 0;  // a digest of all that was sent
};

Verdict Simulate(std::uint64_t seed, Bug bug = Bug::kNone);

}  // namespace adit::simulation
