// The nonce reaches the fourth mix of the first round, so there is no midstate worth sending: kernels loop over nonces,
// and their compilers lift the first three mixes out.
//
// Kernels keep the last row of the state inverted between mixes. The NOT that ends a mix then joins the XOR that begins
// the next, and three-input logic does both in one instruction.
#pragma once

#include <cstdint>

#include "kernels/header.h"
#include "kernels/vblake/vblake.h"

namespace adit::vblake {

struct Job {
  Words message;  // for nonce zero
};

Job MakeJob(const Header& header);

// The nonce, byte-swapped, is XORed into the high half of this word of the message.
inline constexpr int kNonceWord = kNonceOffset / 8;

constexpr std::uint64_t KernelInitialState(int word) {
  constexpr Words kState = kInitialState;
  return word < 12 ? kState[word] : ~kState[word];
}

// This XOR words 0, 3, 6, 8, 11 and 14 of a kernel's final state is the top of the digest, byte-swapped.
inline constexpr std::uint64_t kDigestMask = ~(kInitialState[0] ^ kInitialState[3] ^ kInitialState[6]);

}  // namespace adit::vblake
