// Each thread hashes nonces of its own. A mix is 16 shifts and XORs, which only the integer pipe can do, and four
// additions. The two variants differ in how much of those they leave to other pipes.
#include "kernels/kernel_set.h"
#include "kernels/runtime/cuda/launch.cuh"
#include "kernels/vblake/midstate.h"

namespace adit::vblake {
namespace {

constexpr int kThreads = 256;
constexpr std::uint8_t kXor = 0xf0 ^ 0xcc;
constexpr std::uint8_t kXnor = 0xff ^ kXor;

ADIT_DEVICE std::uint32_t Low(std::uint64_t word) { return word; }
ADIT_DEVICE double AsDouble(std::uint64_t word) { return __longlong_as_double(static_cast<long long>(word)); }
ADIT_DEVICE double AsDouble(std::uint32_t high, std::uint32_t low) {
  return __hiloint2double(static_cast<int>(high), static_cast<int>(low));
}
ADIT_DEVICE std::uint32_t High(std::uint64_t word) { return __double2hiint(AsDouble(word)); }
ADIT_DEVICE std::uint64_t Join(std::uint32_t high, std::uint32_t low) {
  return __double_as_longlong(AsDouble(high, low));
}

// In halves, since the compiler does not join a 64-bit NOT with an XOR.
template <std::uint8_t Logic>
ADIT_DEVICE std::uint64_t Rotated(std::uint64_t x, std::uint64_t y, int bits) {
  const std::uint32_t low = cuda::Lop3<Logic>(Low(x), Low(y), 0);
  const std::uint32_t high = cuda::Lop3<Logic>(High(x), High(y), 0);
  const std::uint32_t p = __funnelshift_r(low, high, bits);
  const std::uint32_t q = __funnelshift_r(high, low, bits);
  return bits < 32 ? Join(q, p) : Join(p, q);
}

// A word of the first row, which is only ever added to. With three terms there are two carries, which the multiplier
// cannot take in, so both halves of this addition need the integer pipe.
struct PlainSum {
  std::uint64_t sum;

  ADIT_DEVICE std::uint64_t Add(std::uint64_t b, const Job& job, int word) { return sum += b + job.message[word]; }
};

// The same, for cards with a fast FP64 pipe. Integers below 2^52 have the bits of subnormal doubles, and add as those
// do. That pipe adds the message's low half, and its carries pile up in a word of their own. The integer pipe is left
// with the low half of `b`. The high halves go to the multiplier, times a `one` that the compiler cannot see through.
struct Fp64Sum {
  std::uint32_t low;
  std::uint32_t high;  // less the carries
  std::uint32_t carries = 0;

  ADIT_DEVICE explicit Fp64Sum(std::uint64_t start) : low(Low(start)), high(High(start)) {}

  ADIT_DEVICE std::uint64_t Add(std::uint64_t b, const Job& job, int word) {
    const double sum = AsDouble(carries, low) + AsDouble(job.low_halves[word]);
    carries = __double2hiint(sum);
    asm("add.cc.u32 %0, %2, %3; madc.lo.u32 %1, %1, %5, %4;"
        : "=&r"(low), "+r"(high)
        : "r"(__double2loint(sum)), "r"(Low(b)), "r"(High(b)), "r"(Low(job.one)));
    high += High(job.message[word]);
    return Join(carries * Low(job.one) + high, low);
  }
};

template <class Sum>
ADIT_DEVICE void Mix(Job& job, Sum& sum, int round, int mix) {
  std::uint64_t& a = job.state[Place(mix, 0)];
  std::uint64_t& b = job.state[Place(mix, 1)];
  std::uint64_t& c = job.state[Place(mix, 2)];
  std::uint64_t& d = job.state[Place(mix, 3)];
  a = sum.Add(b, job, Sigma(round, mix, 0));
  d = Rotated<kXnor>(d, a, 60);
  c += d;
  b = Rotated<kXor>(b, c, 43);
  a = sum.Add(b, job, Sigma(round, mix, 1));
  d = Rotated<kXor>(d, a, 5);
  c += d;
  b = Rotated<kXor>(b, c, 18);
}

template <class Sum>
__global__ void __launch_bounds__(kThreads, 1) Search(const Job shared, const cuda::Launch launch) {
  cuda::ForEachNonce(launch, [&](std::uint64_t nonce) {
    Job job = shared;
    job.message[kNonceWord] ^= Join(cuda::SwapBytes(Low(nonce)), 0);
    const Words& state = job.state;
    std::array<Sum, 4> sums = {Sum{state[0]}, Sum{state[1]}, Sum{state[2]}, Sum{state[3]}};
#pragma unroll
    for (int i = kMixesOnHost; i < kRounds * kMixesPerRound; ++i) {
      Mix(job, sums[i % 4], i / kMixesPerRound, i % kMixesPerRound);
    }
    const std::uint64_t word = kDigestMask ^ state[0] ^ state[3] ^ state[6] ^ state[8] ^ state[11] ^ state[14];
    if (cuda::SwapBytes(Low(word)) > High(launch.filter)) return;
    if (cuda::SwapBytes(word) <= launch.filter) cuda::Report(launch, nonce);
  });
}

template <class Sum>
CudaKernel Variant(const char* name) {
  return {.name = name,
          .prepare = PrepareWith<MakeJob>,
          .entry = reinterpret_cast<const void*>(Search<Sum>),
          .block_size = kThreads,
          .batch_size = 256};
}

}  // namespace

std::vector<CudaKernel> CudaKernels() { return {Variant<Fp64Sum>("fp64"), Variant<PlainSum>("plain")}; }

}  // namespace adit::vblake
