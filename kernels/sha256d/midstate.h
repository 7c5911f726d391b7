// A header fills one block and a quarter. The host takes in the first block, which leaves a kernel two:
//
//     the tail:    | 3 words of the header | nonce | 0x80000000 | 0 ... 0 | 640 |
//     the digest:  | 8 words of the first hash     | 0x80000000 | 0 ... 0 | 256 |
//
// The top 64 bits of the result are the last two words of the second hash, byte-swapped. Those are complete after 61
// and 62 rounds, so a kernel runs 61, and one more for the few nonces whose top 32 bits pass the filter.
#pragma once

#include <array>
#include <cstdint>

#include "kernels/header.h"
#include "kernels/sha256d/sha256.h"

namespace adit::sha256d {

struct Job {
  State midstate;
  std::array<std::uint32_t, 3> tail;
  std::uint32_t one = 1;  // for a GPU, whose compiler must not know it: see cuda.cu
};

Job MakeJob(const Header& header);

enum class Block : std::uint8_t { kTail, kDigest };

inline constexpr int kRoundsToTopWord = 61;

// A word of a block, past its content.
constexpr std::uint32_t Padding(Block block, int word) {
  const int content_words = block == Block::kTail ? 4 : 8;
  const int message_bits = block == Block::kTail ? 640 : 256;
  if (word == content_words) return 0x80000000;
  return word == kBlockWords - 1 ? message_bits : 0;
}

// Whether the nonce reaches a word of a block's schedule. Kernels add up the other words first, so that the compiler
// can lift those sums out of the loop over nonces.
constexpr bool Varies(Block block, int word) {
  return block == Block::kTail ? word == 3 || word >= 18 : word < 8 || word >= 16;
}

}  // namespace adit::sha256d
