#pragma once

#include <array>
#include <cstdint>

#include "common/bytes.h"
#include "kernels/vblake/vblake.h"

namespace adit::vblake {

// The input has kInputSize bytes.
std::array<std::uint8_t, kDigestSize> VBlake(ByteView input);

// The words that the rounds add.
Words Message(ByteView input);

}  // namespace adit::vblake
