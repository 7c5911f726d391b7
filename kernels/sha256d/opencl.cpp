#include <fmt/format.h>

#include "kernels/kernel_set.h"
#include "kernels/sha256d/midstate.h"

namespace adit::sha256d {

std::vector<OpenClKernel> OpenClKernels() {
  constexpr const char* kSource =
#include "kernels/sha256d/opencl.cl.inc"
      ;
  const std::string constants = fmt::format("#define INITIAL_STATE {:#x}\n#define ROUND_CONSTANTS {:#x}\n",
                                            fmt::join(kInitialState, ","), fmt::join(kRoundConstants, ","));
  return {{.name = "plain", .prepare = PrepareWith<MakeJob>, .source = constants + kSource}};
}

}  // namespace adit::sha256d
