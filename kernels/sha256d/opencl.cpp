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
  const OpenClKernel plain{
      .name = "plain", .prepare = PrepareWith<MakeJob>, .source = constants + kSource, .nonces_per_item = 4};
  OpenClKernel fp64 = plain;
  fp64.name = "fp64";
  fp64.options = "-DFP64_SIGMAS";
  fp64.required_extension = "cl_nv_compiler_options";
  return {fp64, plain};
}

}  // namespace adit::sha256d
