#pragma once

#include "common/status.h"
#include "kernels/runtime/searcher.h"
#include "kernels/stage.h"

namespace adit {

// A small search whose result the reference has worked out.
struct KnownSearch {
  Header header;
  NonceRange range;
  std::uint64_t filter = 0;
  std::vector<std::uint64_t> nonces;

  Status Judge(const Findings& findings) const;  // It judges only the part that was searched.
};

// Gives searches around each known answer. A known answer has one height, so at a stage with another dataset it proves
// only the reference, which then works out what the kernel must find.
StatusOr<std::vector<KnownSearch>> KnownSearches(const Stage& stage);

// Runs them through the kernel that is loaded, since compilers do miscompile kernels.
Status SelfTest(const std::vector<KnownSearch>& searches, Searcher& searcher);

// How many hashes of the reference fit into `time`: from 1 to `most`.
std::uint32_t Affordable(const Algorithm& algorithm, Seconds time, std::uint32_t most);

Header HeaderOf(const KnownAnswer& answer);

}  // namespace adit
