#include <fmt/format.h>

#include <ranges>

#include "kernels/kernel_set.h"
#include "kernels/vblake/job.h"

namespace adit::vblake {

std::vector<OpenClKernel> OpenClKernels() {
  constexpr const char* kSource =
#include "kernels/vblake/opencl.cl.inc"
      ;
  const auto state = std::views::iota(0, 16) | std::views::transform(KernelInitialState);
  const auto sigma = std::views::iota(0, 16 * kRounds) |
                     std::views::transform([](int i) { return Sigma(i / 16, i / 2 % kMixesPerRound, i % 2); });
  const std::string constants =
      fmt::format("#define INITIAL_STATE {:#x}\n#define SIGMA {}\n#define DIGEST_MASK {:#x}\n", fmt::join(state, ","),
                  fmt::join(sigma, ","), kDigestMask);
  return {{.name = "plain", .prepare = PrepareWith<MakeJob>, .source = constants + kSource}};
}

}  // namespace adit::vblake
