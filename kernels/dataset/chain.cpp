#include "kernels/dataset/chain.h"

#include <algorithm>

#include "kernels/erc918/reference.h"

namespace adit::dataset {
namespace {

constexpr Height kNearBlocks = 100;  // twenty minutes of the quickest coin

bool IsPrime(std::uint32_t number) {
  for (std::uint32_t divisor = 2; divisor * divisor <= number; ++divisor) {
    if (number % divisor == 0) return false;
  }
  return true;
}

std::uint32_t PrimeUpTo(std::uint32_t limit) {
  while (!IsPrime(limit)) --limit;
  return limit;
}

}  // namespace

Hash256 Epoch::Seed() const {
  Hash256 seed{};
  for (std::uint32_t i = 0; i < seed_count; ++i) seed = erc918::Keccak256(seed);
  return seed;
}

Height Chain::last_height() const { return (kLastEpoch + 1) * LengthAt(kNever - 1) - 1; }

Status Chain::CheckHeight(std::uint64_t height) const {
  if (height <= last_height()) return OkStatus();
  return Invalid("height {} is past {}, where the dataset reaches 17 GiB: is the algorithm the right one?", height,
                 last_height());
}

Epoch Chain::EpochAt(Height height) const {
  const Height start = EpochStart(height);
  const std::uint32_t number = start / LengthAt(start);
  return {.number = number,
          .seed_count = start / epoch_length,
          .cache_items = PrimeUpTo(((128 + number) << 11) >> shrink_bits),
          .items = 2 * PrimeUpTo(((128 + number) << 16) >> shrink_bits),
          .parents = parents};
}

Height Chain::EpochStart(Height height) const {
  height = std::min(height, last_height());
  return height - height % LengthAt(height);
}

Height Chain::NextEpochStart(Height height) const { return EpochStart(height) + LengthAt(height); }

StatusOr<Height> Chain::HeightOfSeed(const Hash256& seed) const {
  Hash256 candidate{};
  for (Height height = 0; height <= last_height(); height += epoch_length) {
    if (candidate == seed && height == EpochStart(height)) return height;
    if (candidate == seed) return Invalid("the seed is one that only plain Ethash has: try --algo ethash");
    candidate = erc918::Keccak256(candidate);
  }
  return Invalid("the seed is of no epoch up to {}: is the algorithm the right one?", kLastEpoch);
}

bool Chain::NextEpochMayBeNear(Height height) const {
  const Height next = NextEpochStart(height);
  const bool unknown = period_length == 0 && height == EpochStart(height);
  return next <= last_height() && (unknown || next - height <= kNearBlocks);
}

}  // namespace adit::dataset
