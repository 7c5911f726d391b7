// Keccak's steps for both CUDA kernels. A thread keeps its part of a lane in some registers. The logic treats all of
// them alike, so the kernels differ only in how they rotate: `rotate(lane, bits)` turns to the left.
#pragma once

#include <array>
#include <cstdint>

#include "kernels/erc918/keccak.h"
#include "kernels/erc918/midstate.h"
#include "kernels/runtime/cuda/launch.cuh"

namespace adit::erc918 {

template <std::size_t Words>
using Lane = std::array<std::uint32_t, Words>;
template <std::size_t Words>
using ThreadState = std::array<Lane<Words>, kLanes>;

template <std::uint8_t Table, std::size_t Words>
ADIT_DEVICE Lane<Words> Logic(Lane<Words> a, const Lane<Words>& b, const Lane<Words>& c) {
#pragma unroll
  for (std::size_t w = 0; w < Words; ++w) a[w] = cuda::Lop3<Table>(a[w], b[w], c[w]);
  return a;
}

template <std::size_t Words>
ADIT_DEVICE Lane<Words> Xor(Lane<Words> a, const Lane<Words>& b) {
#pragma unroll
  for (std::size_t w = 0; w < Words; ++w) a[w] ^= b[w];
  return a;
}

// Makes the first `Wanted` lanes. The compiler would drop unused logic by itself, but never a shuffle.
template <int Wanted = kLanes, std::size_t Words, class Rotate>
ADIT_DEVICE ThreadState<Words> ThetaRhoPi(const ThreadState<Words>& a, Rotate rotate) {
  std::array<Lane<Words>, 5> parity{};
  std::array<Lane<Words>, 5> rotated{};
#pragma unroll
  for (int x = 0; x < 5; ++x) {
    parity[x] = Logic<kXor3>(Logic<kXor3>(a[x], a[x + 5], a[x + 10]), a[x + 15], a[x + 20]);
    rotated[x] = rotate(parity[x], 1);
  }
  ThreadState<Words> b{};
#pragma unroll
  for (int i = 0; i < kLanes; ++i) {
    if (Pi(i) >= Wanted) continue;
    b[Pi(i)] = rotate(Logic<kXor3>(a[i], parity[(i + 4) % 5], rotated[(i + 1) % 5]), Rho(i));
  }
  return b;
}

template <std::size_t Words>
ADIT_DEVICE ThreadState<Words> Chi(const ThreadState<Words>& b) {
  ThreadState<Words> a{};
#pragma unroll
  for (int i = 0; i < kLanes; ++i) a[i] = Logic<kChi>(b[i], b[AlongRow(i, 1)], b[AlongRow(i, 2)]);
  return a;
}

// From the midstate to the first round's state before chi.
template <int CounterLane, std::size_t Words, class Midstate, class Rotate>
ADIT_DEVICE ThreadState<Words> AddCounter(const Lane<Words>& counter, Midstate midstate, Rotate rotate) {
  ThreadState<Words> b{};
#pragma unroll
  for (int i = 0; i < kLanes; ++i) {
    const int bits = CounterRotation(CounterLane, i);
    b[Pi(i)] = bits == kUnreached ? midstate(Pi(i)) : Xor(midstate(Pi(i)), rotate(counter, bits));
  }
  return b;
}

// `midstate(i)` gives the thread's part of that lane, and `iota(lane, round)` adds a round's constant. Rounds are
// unrolled only a little, since all 24 would not fit the instruction cache.
template <int Unroll, std::size_t Words, class Midstate, class Rotate, class Iota>
ADIT_DEVICE Lane<Words> FirstLaneOfDigest(const Job& job, const Lane<Words>& counter, Midstate midstate, Rotate rotate,
                                          Iota iota) {
  ThreadState<Words> a =
      Chi(job.counter_lane == 8 ? AddCounter<8>(counter, midstate, rotate) : AddCounter<9>(counter, midstate, rotate));
  a[0] = iota(a[0], 0);
#pragma unroll Unroll
  for (int round = 1; round < kRounds - 1; ++round) {
    a = Chi(ThetaRhoPi(a, rotate));
    a[0] = iota(a[0], round);
  }
  return iota(Chi(ThetaRhoPi<3>(a, rotate))[0], kRounds - 1);
}

}  // namespace adit::erc918
