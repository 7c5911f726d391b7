// Each thread runs Keccak for an item of its own. In between, four threads work on their four items together, each
// holding a quarter of every one, so that a parent is one read of 64 bytes and four such reads are in flight.
#include "kernels/dataset/build.h"
#include "kernels/dataset/device.cuh"

namespace adit::dataset {
namespace {

constexpr int kBlockSize = 128;
constexpr int kTeam = 4;

__global__ __launch_bounds__(kBlockSize) void Build(cuda::Dataset cache, cuda::Dataset into, std::uint32_t parents,
                                                    std::uint32_t first, std::uint32_t end) {
  __shared__ uint4 parked[kBlockSize][kTeam + 1];  // the spare one spreads them over the banks
  const auto* const quads = static_cast<const uint4*>(cache.items);
  const Modulus cache_items(cache.count);
  const std::uint32_t member = threadIdx.x % kTeam;
  const std::uint32_t index = first + blockIdx.x * kBlockSize + threadIdx.x;
  auto* const team = parked + (threadIdx.x - member);
  auto* const own = reinterpret_cast<std::uint32_t*>(parked[threadIdx.x]);

  // In registers: CUDA 13.0 miscompiles a change to one word of a uint4 in shared memory.
  Item start = static_cast<const Item*>(cache.items)[index % cache_items];
  start[0] ^= index;
  Keccak<16, 16>(start.data(), own);
  __syncwarp();

  std::array<uint4, kTeam> items{};
  Unrolled<kTeam>([&](auto i) { items[i] = team[i][member]; });
#pragma unroll 1
  for (std::uint32_t j = 0; j < parents; j += 4) {
    Unrolled<4>([&](auto word) {
      Unrolled<kTeam>([&](auto i) {
        const std::uint32_t parent = Fnv((index - member + i) ^ (j + word), WordOf(items[i], word)) % cache_items;
        const std::uint32_t shared = __shfl_sync(cuda::kWholeWarp, parent, static_cast<int>(j / 4), kTeam);
        items[i] = Fnv(items[i], __ldg(quads + (shared * kTeam + member)));
      });
    });
  }
  Unrolled<kTeam>([&](auto i) { team[i][member] = items[i]; });
  __syncwarp();

  Keccak<16, 16>(own, own);
  __syncwarp();
  Unrolled<kTeam>([&](auto i) {
    const std::uint32_t item = index - member + i;
    if (item < end) __stcs(static_cast<uint4*>(into.items) + (item * kTeam + member), team[i][member]);
  });
}

}  // namespace

void QueueBuild(const cuda::Dataset& cache, const cuda::Dataset& into, std::uint32_t parents, std::uint32_t first,
                std::uint32_t count, cudaStream_t stream) {
  Build<<<(count - 1) / kBlockSize + 1, kBlockSize, 0, stream>>>(cache, into, parents, first, first + count);
}

}  // namespace adit::dataset
