#pragma once

#include <cstdint>

#include "kernels/dataset/mixing.h"

namespace adit::kawpow {

// Marsaglia's KISS99, seeded as ProgPoW does.
class Kiss {
 public:
  constexpr Kiss(std::uint32_t a, std::uint32_t b, std::uint32_t c, std::uint32_t d)
      : z_(dataset::Fnv1a(dataset::kFnvBasis, a)),
        w_(dataset::Fnv1a(z_, b)),
        shifted_(dataset::Fnv1a(w_, c)),
        congruent_(dataset::Fnv1a(shifted_, d)) {}

  constexpr std::uint32_t Next() {
    z_ = 36969 * (z_ & 0xffff) + (z_ >> 16);
    w_ = 18000 * (w_ & 0xffff) + (w_ >> 16);
    congruent_ = 69069 * congruent_ + 1234567;
    shifted_ ^= shifted_ << 17;
    shifted_ ^= shifted_ >> 13;
    shifted_ ^= shifted_ << 5;
    return (((z_ << 16) + w_) ^ congruent_) + shifted_;
  }

 private:
  std::uint32_t z_;
  std::uint32_t w_;
  std::uint32_t shifted_;
  std::uint32_t congruent_;
};

}  // namespace adit::kawpow
