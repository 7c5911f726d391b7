// Bit-sliced across a warp, which hashes 32 nonces together. Thread t holds bits 2t and 2t + 1 of every lane, in two
// registers, and bit n of each register belongs to the n-th nonce:
//
//                  thread 0     thread 1           thread 31
//     register 0   lane bit 0   lane bit 2   ...   lane bit 62    each for 32 nonces
//     register 1   lane bit 1   lane bit 3   ...   lane bit 63
//
// A rotation then passes registers between threads. Shuffles have a path of their own, so the integer pipe, which
// bounds the plain kernel, is left with the logic alone: 122 operations a round in place of 180.
#pragma once

#include "kernels/erc918/rounds.cuh"

namespace adit::erc918::sliced {

inline constexpr int kBlockSize = 128;
inline constexpr int kBlocksPerMultiprocessor = 4;  // leaves a thread 128 registers

// This thread's part of a value that all 32 nonces share.
ADIT_DEVICE Lane<2> Slice(std::uint64_t value) {
  const auto bits = static_cast<std::uint32_t>(value >> 2 * cuda::WarpThread());
  return {0 - (bits & 1), 0 - (bits >> 1 & 1)};
}

// This thread's part of the numbers 0 to 31.
ADIT_DEVICE Lane<2> CountTo32() {
  switch (cuda::WarpThread()) {
    case 0: return {0xaaaaaaaa, 0xcccccccc};
    case 1: return {0xf0f0f0f0, 0xff00ff00};
    case 2: return {0xffff0000, 0};
    default: return {0, 0};
  }
}

struct RotateLeft {
  static ADIT_DEVICE std::uint32_t FromBelow(std::uint32_t word, int threads) {
    return threads % 32 == 0 ? word : __shfl_sync(cuda::kWholeWarp, word, static_cast<int>(threadIdx.x) - threads);
  }
  ADIT_DEVICE Lane<2> operator()(const Lane<2>& lane, int bits) const {
    return {FromBelow(lane[bits % 2], (bits + 1) / 2), FromBelow(lane[1 - bits % 2], bits / 2)};
  }
};

// The n-th nonce's lane, whole, in every thread.
ADIT_DEVICE std::uint64_t Gather(const Lane<2>& lane, int n) {
  const std::uint64_t part = std::uint64_t{(lane[0] >> n & 1) | (lane[1] >> n & 1) << 1} << 2 * cuda::WarpThread();
  return std::uint64_t{cuda::OrOverWarp(part >> 32)} << 32 | cuda::OrOverWarp(static_cast<std::uint32_t>(part));
}

// Slices of the job's constants, which would not fit the registers.
struct Constants {
  struct alignas(8) Entry {
    Lane<2> lane;
  };
  std::array<std::array<Entry, cuda::kWarpSize>, kLanes> midstate;
  std::array<std::array<Entry, cuda::kWarpSize>, kRounds> iota;
};

__constant__ const std::array<std::uint64_t, kRounds> kIota = kRoundConstants;

__global__ void __launch_bounds__(kBlockSize, kBlocksPerMultiprocessor)
    Search(const __grid_constant__ Job job, const cuda::Launch launch) {
  __shared__ Constants constants;
  const unsigned thread = cuda::WarpThread();
  for (unsigned i = threadIdx.x / cuda::kWarpSize; i < kLanes; i += kBlockSize / cuda::kWarpSize) {
    constants.midstate[i][thread].lane = Slice(job.midstate[i]);
    if (i < kRounds) constants.iota[i][thread].lane = Slice(kIota[i]);
  }
  __syncthreads();
  const auto midstate = [&](int lane) { return constants.midstate[lane][thread].lane; };
  const auto iota = [&](Lane<2> lane, int round) { return Xor(lane, constants.iota[round][thread].lane); };

  // A digest can pass the filter only if it has the filter's leading zeros. That test is cheap in sliced form.
  const std::uint64_t leading_zeros =
      launch.filter == 0 ? ~0ULL : ~(~0ULL >> __clzll(static_cast<long long>(launch.filter)));
  const Lane<2> must_be_zero = Slice(cuda::SwapBytes(leading_zeros));
  const Lane<2> count_to_32 = CountTo32();

  cuda::ForEachBatch(launch, [&](std::uint64_t batch) {
#pragma unroll 1
    for (std::uint32_t offset = 0; offset < launch.batch_size; offset += 32) {
      const Lane<2> counter = Xor(Slice(batch | offset), count_to_32);
      const Lane<2> first = FirstLaneOfDigest<2>(job, counter, midstate, RotateLeft(), iota);
      std::uint32_t candidates = ~cuda::OrOverWarp((first[0] & must_be_zero[0]) | (first[1] & must_be_zero[1]));
      for (; candidates != 0; candidates &= candidates - 1) {
        const int n = __ffs(static_cast<int>(candidates)) - 1;
        if (cuda::SwapBytes(Gather(first, n)) <= launch.filter && thread == 0) cuda::Report(launch, batch | offset | n);
      }
    }
  });
}

}  // namespace adit::erc918::sliced
