#include "kernels/gostd/tables.cuh"
#include "kernels/kernel_set.h"

namespace adit::gostd {
namespace {

constexpr int kThreads = 384;

template <int Copies>
__global__ void __launch_bounds__(kThreads, 1) Search(const __grid_constant__ Job job, const cuda::Launch launch) {
  using Hasher = tables::Hasher<Copies>;
  extern __shared__ uint4 shared[];
  auto& memory = *reinterpret_cast<typename Hasher::Memory*>(shared);
  Hasher::Fill(memory);
  const Hasher hasher(memory);
  cuda::ForEachNonce(launch, [&](std::uint64_t nonce) {
    if (hasher.TopOfDigest(job, nonce) <= launch.filter) cuda::Report(launch, nonce);
  });
}

template <int Copies>
CudaKernel Describe(const char* name) {
  return {.name = name,
          .prepare = PrepareWith<MakeJob>,
          .entry = reinterpret_cast<const void*>(Search<Copies>),
          .block_size = kThreads,
          .batch_size = 32,
          .shared_bytes = sizeof(typename tables::Hasher<Copies>::Memory)};
}

}  // namespace

std::vector<CudaKernel> CudaKernels() { return {Describe<4>("tables-64k"), Describe<2>("tables-32k")}; }

}  // namespace adit::gostd
