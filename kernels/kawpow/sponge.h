#pragma once

#include <string_view>

#include "kernels/dataset/mixing.h"

namespace adit::kawpow {

// What Keccak-f[800] is given at either end of a hash: the words, then the letters of Ravencoin's padding.
template <std::size_t Count>
[[gnu::always_inline]] constexpr dataset::KeccakState<std::uint32_t> Padded(const dataset::Words<8>& first,
                                                                            const dataset::Words<Count>& second) {
  dataset::KeccakState<std::uint32_t> state{};
  dataset::Unrolled<25>([&](auto index) {
    constexpr std::size_t kAt = decltype(index)::value;
    if constexpr (kAt < 8) {
      state[kAt] = first[kAt];
    } else if constexpr (kAt < 8 + Count) {
      state[kAt] = second[kAt - 8];
    } else {
      constexpr std::uint8_t kLetter = std::string_view("rAVENCOINKAWPOW")[kAt - 8 - Count];
      state[kAt] = kLetter;
    }
  });
  return state;
}

}  // namespace adit::kawpow
