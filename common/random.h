#pragma once

#include <cstdint>
#include <functional>
#include <random>
#include <span>

namespace adit {

// Pure code is given its randomness, so that a test replays from a seed.
using Random = std::function<std::uint64_t()>;

inline std::uint64_t SystemRandom() {
  thread_local std::random_device device;
  return std::uniform_int_distribution<std::uint64_t>()(device);
}

inline void FillRandomly(std::span<std::uint8_t> bytes, const Random& random) {
  for (std::uint8_t& byte : bytes) byte = static_cast<std::uint8_t>(random());
}

}  // namespace adit
