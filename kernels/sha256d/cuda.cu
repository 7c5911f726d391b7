// Each thread hashes nonces of its own.
#include "kernels/kernel_set.h"
#include "kernels/runtime/cuda/launch.cuh"
#include "kernels/sha256d/midstate.h"

namespace adit::sha256d {
namespace {

constexpr int kThreads = 256;
using Word = std::uint32_t;
using Schedule = std::array<Word, kRounds>;

ADIT_DEVICE Word Rotate(Word x, int bits) { return __funnelshift_r(x, x, bits); }

ADIT_DEVICE void Round(State& state, Schedule& w, int i) {
  constexpr auto kConstants = kRoundConstants;
  if (i >= kBlockWords) {
    const Word x = w[i - 15];
    const Word y = w[i - 2];
    w[i] = w[i - 16] + (Rotate(x, 7) ^ Rotate(x, 18) ^ x >> 3) + w[i - 7] + (Rotate(y, 17) ^ Rotate(y, 19) ^ y >> 10);
  }
  const auto [a, b, c, d, e, f, g, h] = state;
  const Word t = kConstants[i] + w[i] + h + ((e & f) | (~e & g)) + (Rotate(e, 6) ^ Rotate(e, 11) ^ Rotate(e, 25));
  state = {t + ((a & b) | (c & (a | b))) + (Rotate(a, 2) ^ Rotate(a, 13) ^ Rotate(a, 22)), a, b, c, d + t, e, f, g};
}

__global__ void __launch_bounds__(kThreads) Search(const Job job, const cuda::Launch launch) {
  constexpr State kInitial = kInitialState;
  cuda::ForEachNonce(launch, [&](std::uint64_t nonce) {
    Schedule w{};
#pragma unroll
    for (int i = 0; i < kBlockWords; ++i) w[i] = i < 3 ? job.tail[i] : Padding(Block::kTail, i);
    w[3] = cuda::SwapBytes(static_cast<Word>(nonce));
    State state = job.midstate;
#pragma unroll
    for (int i = 0; i < kRounds; ++i) Round(state, w, i);
#pragma unroll
    for (int i = 0; i < kBlockWords; ++i) w[i] = i < 8 ? state[i] + job.midstate[i] : Padding(Block::kDigest, i);
    state = kInitial;
#pragma unroll
    for (int i = 0; i < kRoundsToTopWord; ++i) Round(state, w, i);
    const Word top = cuda::SwapBytes(state[4] + kInitial[7]);
    if (top > launch.filter >> 32) return;
    Round(state, w, kRoundsToTopWord);
    if ((std::uint64_t{top} << 32 | cuda::SwapBytes(state[4] + kInitial[6])) <= launch.filter) {
      cuda::Report(launch, nonce);
    }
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

}  // namespace adit::sha256d
