// Each thread hashes nonces of its own, with LPS as 64 reads from tables in shared memory.
//
// Those reads bound the rate, so none may conflict. Shared memory serves 16 threads at a time, from 16 pairs of banks.
// Each pair holds one copy of one table, and neighbours read different tables at any moment, because a thread with
// `twist` t keeps word r ^ t of each block in its register r. With four copies:
//
//     pair of banks     0  1  2  3  4  5  6  7  8  9 10 11 12 13 14 15
//     table (mod 4)     0  0  0  0  1  1  1  1  2  2  2  2  3  3  3  3
//     thread, at r = 0  0  4  8 12  1  5  9 13  2  6 10 14  3  7 11 15
//     thread, at r = 1  1  5  9 13  0  4  8 12  3  7 11 15  2  6 10 14
//
// The twist survives LPS at no cost: for its register q, the thread looks up byte q ^ t of each word.
#pragma once

#include "kernels/gostd/job.h"
#include "kernels/runtime/cuda/launch.cuh"

namespace adit::gostd::tables {

__device__ const LpsTables kTables = kLpsTables;
__constant__ const std::array<Block, kRounds> kConstants = kRoundConstants;
__constant__ const std::array<RoundKeys, kPasses> kKeys = kHeadKeys;

template <int Copies>
class Hasher {
 public:
  static constexpr int kTwists = 16 / Copies;
  using Row = std::array<std::uint64_t, 16>;
  using Memory = std::array<std::array<Row, 256>, 8 / kTwists>;

  // For all threads of the block.
  static ADIT_DEVICE void Fill(Memory& memory) {
    for (unsigned i = threadIdx.x; i < sizeof memory / sizeof(std::uint64_t); i += blockDim.x) {
      const unsigned pair = i % 16;
      const unsigned value = i / 16 % 256;
      const unsigned part = i / 16 / 256;
      memory[part][value][pair] = kTables[part * kTwists + pair / Copies][value];
    }
    __syncthreads();
  }

  ADIT_DEVICE explicit Hasher(const Memory& memory) : memory_(memory) {}

  ADIT_DEVICE std::uint64_t TopOfDigest(const Job& job, std::uint32_t nonce) const {
    Block head = job.head;
    head[0] |= cuda::SwapBytes(nonce);
#pragma unroll 1
    for (int pass = 0; pass < kPasses; ++pass) {
      Block chain = CompressHead(Twist(head), kKeys[pass]);
#pragma unroll 1
      for (int step = 0; step < 3; ++step) {
        Block message = job.tails[pass];
        if (step == 1) message = Small(LengthOf(pass));
        if (step == 2) message = Add(head, message);
        chain = Compress(chain, Twist(Small(step == 0 ? kBlockBits : 0)), Twist(message));
      }
      head = Twist(chain);
    }
    return head[7];
  }

 private:
  // Every word is named, since CUDA 13.0 can leave the rest of a partly initialised array undefined.
  static ADIT_DEVICE Block Small(std::uint32_t value) { return {value, 0, 0, 0, 0, 0, 0, 0}; }

  // Its own inverse.
  ADIT_DEVICE Block Twist(Block block) const {
#pragma unroll
    for (int bit = 1; bit < kTwists; bit *= 2) {
      const Block before = block;
#pragma unroll
      for (int r = 0; r < 8; ++r) block[r] = (twist_ & bit) != 0 ? before[r ^ bit] : before[r];
    }
    return block;
  }

  // The entry for a byte of `half`, which is part of register r.
  ADIT_DEVICE std::uint64_t Entry(int r, std::uint32_t half, unsigned byte) const {
    const unsigned column = ((r % kTwists ^ twist_) * Copies + copy_) * sizeof(std::uint64_t);
#if __CUDA_ARCH__ >= 610  // a dot product of bytes is one instruction, and runs on the multiplier pipe
    const unsigned offset = __dp4a(half, unsigned{sizeof(Row)} << 8 * byte, column);
#else
    const unsigned offset = (half >> 8 * byte & 0xff) * sizeof(Row) + column;
#endif
    return *reinterpret_cast<const std::uint64_t*>(reinterpret_cast<const char*>(&memory_[r / kTwists]) + offset);
  }

  ADIT_DEVICE Block Lps(const Block& block) const {
    Block result = Small(0);
#pragma unroll
    for (int r = 0; r < 8; ++r) {
      const std::uint64_t word = (twist_ & 4) != 0 ? block[r] << 32 | block[r] >> 32 : block[r];
#pragma unroll
      for (int q = 0; q < 8; ++q) result[q] ^= Entry(r, word >> q / 4 * 32, (q ^ twist_) % 4);
    }
    return result;
  }

  ADIT_DEVICE Block CompressHead(const Block& head, const RoundKeys& keys) const {
    Block state = head;
#pragma unroll 1
    for (int round = 0; round < kRounds; ++round) state = Lps(Xor(state, Twist(keys[round])));
    return Xor(Xor(state, Twist(keys[kRounds])), head);
  }

  ADIT_DEVICE Block Compress(const Block& chain, const Block& bits_before, const Block& message) const {
    const Block feed = Xor(chain, message);
    Block key = Lps(Xor(chain, bits_before));
    Block state = Xor(message, key);
#pragma unroll 1
    for (int round = 0; round < kRounds; ++round) {
      key = Lps(Xor(key, Twist(kConstants[round])));
      state = Xor(Lps(state), key);
    }
    return Xor(state, feed);
  }

  const Memory& memory_;
  const unsigned twist_ = threadIdx.x % kTwists;
  const unsigned copy_ = threadIdx.x / kTwists % Copies;
};

}  // namespace adit::gostd::tables
