#pragma once

#include <array>
#include <cstdint>

#include "common/bytes.h"
#include "kernels/sha256d/sha256.h"

namespace adit::sha256d {

// In the order that the standard gives. Bitcoin hashes these bytes as they are, but prints and compares them reversed.
using Digest = std::array<std::uint8_t, 32>;

Digest Sha256(ByteView message);
Digest DoubleSha256(ByteView message);

// The step that a midstate needs: takes in the first kBlockSize bytes of `block`.
State Compress(State state, ByteView block);

}  // namespace adit::sha256d
