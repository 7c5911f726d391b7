#include "common/rate.h"

#include <gtest/gtest.h>

namespace adit {
namespace {

TEST(RateMeter, WeighsSamplesByTheirDuration) {
  RateMeter meter(60s);
  EXPECT_EQ(meter.PerSecond(), 0);
  meter.Add(100, 1s);
  meter.Add(0, 3s);
  EXPECT_DOUBLE_EQ(meter.PerSecond(), 25);
  meter.Reset();
  EXPECT_EQ(meter.PerSecond(), 0);
}

TEST(RateMeter, RemembersOneWindow) {
  RateMeter meter(12s);
  for (int i = 0; i < 100; ++i) meter.Add(1000, 1s);
  for (int i = 0; i < 11; ++i) meter.Add(10, 1s);
  EXPECT_DOUBLE_EQ(meter.PerSecond(), (1000 + 11 * 10) / 12.0);
  meter.Add(10, 1s);
  EXPECT_DOUBLE_EQ(meter.PerSecond(), 10);
}

TEST(RateMeter, TakesASampleLongerThanItsWindow) {
  RateMeter meter(1s);
  meter.Add(1000, 1s);
  meter.Add(50, 10s);
  EXPECT_DOUBLE_EQ(meter.PerSecond(), 5);
}

TEST(FormatRate, ChoosesThePrefix) {
  EXPECT_EQ(FormatRate(0), "0.00 H/s");
  EXPECT_EQ(FormatRate(999), "999.00 H/s");
  EXPECT_EQ(FormatRate(999'999), "1.00 MH/s");
  EXPECT_EQ(FormatRate(5.26e9), "5.26 GH/s");
  EXPECT_EQ(FormatRate(1e22), "10000.00 EH/s");
}

}  // namespace
}  // namespace adit
