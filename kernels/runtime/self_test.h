#pragma once

#include "common/status.h"
#include "kernels/algorithm.h"
#include "kernels/runtime/searcher.h"

namespace adit {

// Runs the algorithm's known answers through the kernel that is loaded, since compilers do miscompile kernels.
Status SelfTest(const Algorithm& algorithm, Searcher& searcher);

Header HeaderOf(const KnownAnswer& answer);

}  // namespace adit
