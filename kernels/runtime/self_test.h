#pragma once

#include "common/status.h"
#include "kernels/algorithm.h"
#include "kernels/runtime/searcher.h"

namespace adit {

// A small search whose result the reference has worked out.
struct KnownSearch {
  Header header;
  NonceRange range;
  std::uint64_t filter = 0;
  std::vector<std::uint64_t> nonces;

  Status Judge(const Findings& findings) const;  // of as much as was searched
};

// Some around each of the algorithm's known answers.
StatusOr<std::vector<KnownSearch>> KnownSearches(const Algorithm& algorithm);

// Runs the algorithm's known answers through the kernel that is loaded, since compilers do miscompile kernels.
Status SelfTest(const Algorithm& algorithm, Searcher& searcher);

Header HeaderOf(const KnownAnswer& answer);

}  // namespace adit
