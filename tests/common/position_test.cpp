#include "common/position.h"

#include <gtest/gtest.h>

namespace adit {
namespace {

TEST(Position, GoesFromTheLastNonceToTheNextVariant) {
  for (const int bits : {8, 32, 64}) {
    const std::uint64_t last = ~std::uint64_t{0} >> (64 - bits);
    const Position position = MakePosition(1ULL << 40, last, bits);
    EXPECT_EQ(VariantOf(position, bits), 1ULL << 40);
    EXPECT_EQ(NonceOf(position, bits), last);
    EXPECT_EQ(VariantOf(position + 1, bits), (1ULL << 40) + 1);
    EXPECT_EQ(NonceOf(position + 1, bits), 0);
  }
}

TEST(PositionRange, HoldsItsStartButNotItsEnd) {
  const PositionRange range{5, 7};
  EXPECT_EQ(range.size(), 2);
  for (int i = 0; i < 10; ++i) EXPECT_EQ(range.Contains(i), i == 5 || i == 6);
  EXPECT_FALSE(range.empty());
  EXPECT_TRUE((PositionRange{7, 7}.empty()));
}

}  // namespace
}  // namespace adit
