#include "common/clock.h"

#include <gtest/gtest.h>

namespace adit {
namespace {

TEST(Backoff, DoublesUpToItsLimitUntilReset) {
  Backoff backoff(1s, 5s);
  for (const Seconds wait : {1s, 2s, 4s, 5s, 5s}) EXPECT_EQ(backoff.Next(), wait);
  backoff.Reset();
  EXPECT_EQ(backoff.Next(), 1s);
}

TEST(Backoff, KeepsALimitBelowItsFirstWait) { EXPECT_EQ(Backoff(5s, 1s).Next(), 1s); }

}  // namespace
}  // namespace adit
