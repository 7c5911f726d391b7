// Each thread hashes nonces of its own.
#include "kernels/kernel_set.h"
#include "kernels/runtime/cuda/launch.cuh"
#include "kernels/vblake/job.h"

namespace adit::vblake {
namespace {

constexpr int kThreads = 256;
constexpr std::uint8_t kXor = 0xf0 ^ 0xcc;
constexpr std::uint8_t kXnor = 0xff ^ kXor;

template <std::uint8_t Logic>
ADIT_DEVICE std::uint64_t Rotated(std::uint64_t x, std::uint64_t y, int bits) {
  const std::uint32_t low = cuda::Lop3<Logic>(x, y, 0);
  const std::uint32_t high = cuda::Lop3<Logic>(x >> 32, y >> 32, 0);
  const std::uint32_t p = __funnelshift_r(low, high, bits);
  const std::uint32_t q = __funnelshift_r(high, low, bits);
  std::uint64_t result = 0;
  asm("mov.b64 %0, {%1, %2};" : "=l"(result) : "r"(bits < 32 ? p : q), "r"(bits < 32 ? q : p));
  return result;
}

ADIT_DEVICE void Mix(Words& state, const Words& message, int round, int mix) {
  std::uint64_t& a = state[Place(mix, 0)];
  std::uint64_t& b = state[Place(mix, 1)];
  std::uint64_t& c = state[Place(mix, 2)];
  std::uint64_t& d = state[Place(mix, 3)];
  a += b + message[Sigma(round, mix, 0)];
  d = Rotated<kXnor>(d, a, 60);
  c += d;
  b = Rotated<kXor>(b, c, 43);
  a += b + message[Sigma(round, mix, 1)];
  d = Rotated<kXor>(d, a, 5);
  c += d;
  b = Rotated<kXor>(b, c, 18);
}

__global__ void __launch_bounds__(kThreads) Search(const Job job, const cuda::Launch launch) {
  cuda::ForEachNonce(launch, [&](std::uint64_t nonce) {
    Words message = job.message;
    message[kNonceWord] ^= std::uint64_t{cuda::SwapBytes(static_cast<std::uint32_t>(nonce))} << 32;
    Words state{};
#pragma unroll
    for (int i = 0; i < 16; ++i) state[i] = KernelInitialState(i);
#pragma unroll
    for (int i = 0; i < kRounds * kMixesPerRound; ++i) Mix(state, message, i / kMixesPerRound, i % kMixesPerRound);
    const std::uint64_t word = kDigestMask ^ state[0] ^ state[3] ^ state[6] ^ state[8] ^ state[11] ^ state[14];
    if (cuda::SwapBytes(word) <= launch.filter) cuda::Report(launch, nonce);
  });
}

}  // namespace

std::vector<CudaKernel> CudaKernels() {
  return {{.name = "plain",
           .prepare = PrepareWith<MakeJob>,
           .entry = reinterpret_cast<const void*>(Search),
           .block_size = kThreads,
           .batch_size = 1024}};
}

}  // namespace adit::vblake
