// Each primitive, on every back end present, against the standard library.
#include "kernels/primitives/primitives.h"

#include <algorithm>
#include <numeric>
#include <random>

#include "kernels/runtime/inventory.h"
#include "tests/support/expect.h"

namespace adit {
namespace {

using Words = std::vector<std::uint32_t>;
constexpr std::size_t kTenMillion = 10'000'000;

class OnEachBackend : public testing::TestWithParam<Backend> {
 protected:
  void SetUp() override {
    const Inventory inventory = TakeInventory(GetParam());
    const auto device = std::ranges::find(inventory.devices, GetParam(), &Device::backend);
    if (device == inventory.devices.end()) GTEST_SKIP() << "no " << NameOf(GetParam()) << " device here";
    primitives_ = Must(Primitives::Open(*device));
  }

  // At an offset, as a part of a larger buffer.
  DeviceWords Put(const Words& words, std::size_t offset = 16) const {
    DeviceWords part = Must(primitives_->Allocate(offset + words.size())).Part(offset, words.size());
    Must(primitives_->Write(part, words));
    return part;
  }

  // `spread` bounds the keys: 1 makes them all equal.
  Words RandomRecords(std::size_t count, std::size_t width, std::uint64_t spread) {
    Words words(count * width);
    std::iota(words.begin(), words.end(), 0);
    for (std::size_t i = 0; i < count; ++i) words[i * width] = ~static_cast<std::uint32_t>(random_() % spread);
    return words;
  }

  void ExpectSorts(std::size_t count, std::size_t width, std::uint64_t spread) {
    const Words records = RandomRecords(count, width, spread);
    std::vector<std::uint64_t> order(count);
    for (std::size_t i = 0; i < count; ++i) order[i] = std::uint64_t{records[i * width]} << 32 | i;
    std::sort(order.data(), order.data() + count);
    Words expected(records.size());
    for (std::size_t i = 0; i < expected.size(); ++i)
      expected[i] = records[(order[i / width] & 0xffffffff) * width + i % width];
    const DeviceWords sorted = Put(Words(records.size()), 32);
    Must(primitives_->SortByKey({Put(records), width}, sorted));
    EXPECT_TRUE(Must(primitives_->Read(sorted)) == expected) << count << " records of " << width;
  }

  void ExpectBounds(std::size_t count, std::size_t width, std::uint64_t most_gap) {
    Words keys(count);
    Words records(count * width);
    for (std::size_t i = 0; i < count; ++i)
      records[i * width] = keys[i] = (i == 0 ? 1 : keys[i - 1]) + random_() % (most_gap + 1);
    Words sought = {0, 1, 2, 0xffffffff};
    for (std::size_t i = 0; i < count; i += count / 100'000 + 1) sought.push_back(keys[i] + random_() % 2);
    const Bounds bounds{Put(sought, 1), Put(sought, 2), Put(sought, 3)};
    Must(primitives_->FindBounds({Put(records), width}, {Put(sought)}, bounds));
    const std::array found = {Must(primitives_->Read(bounds.lower)), Must(primitives_->Read(bounds.upper)),
                              Must(primitives_->Read(bounds.count))};
    for (std::size_t i = 0; i < sought.size(); ++i) {
      const auto [lower, upper] = std::ranges::equal_range(keys, sought[i]);
      ASSERT_EQ(std::tuple(found[0][i], found[1][i], found[2][i]),
                std::tuple(lower - keys.begin(), upper - keys.begin(), upper - lower));
    }
  }

  void ExpectFills(const Words& element, std::size_t offset, std::size_t count) {
    Words expected(offset + count * element.size() + 5, 7);
    const DeviceWords all = Put(expected, 0);
    const DeviceWords part = all.Part(offset, count * element.size());
    for (std::size_t i = 0; i < part.size; ++i) expected[offset + i] = element[i % element.size()];
    Must(primitives_->Fill(part, element));
    ASSERT_TRUE(Must(primitives_->Read(all)) == expected) << count << " of " << element.size() << " at " << offset;
    EXPECT_EQ(Must(primitives_->CountMismatches(part, element)), 0);
    if (count == 0) return;
    Must(primitives_->Write(part.Part(random_() % part.size, 1), Words{9}));
    EXPECT_EQ(Must(primitives_->CountMismatches(part, element)), 1);
  }

  std::optional<Primitives> primitives_;
  std::mt19937_64 random_{5};
};

TEST_P(OnEachBackend, FillsAtAnyOffsetAndCountAndTouchesNothingElse) {
  for (const Words& element : {Words{1}, Words{1, 2}, Words{1, 2, 3, 4}}) {
    for (const std::size_t offset : {0, 1, 2, 3, 6}) {
      for (const std::size_t count : {0, 1, 2, 5, 1001}) ExpectFills(element, offset, count);
    }
  }
  ExpectFills({0xdeadbeef}, 3, kTenMillion);
}

TEST_P(OnEachBackend, SortsRecordsOfEachWidthStably) {
  for (const std::size_t width : {2, 4, 8, 16}) {
    for (const std::size_t count : {0, 1, 33, 70'001}) ExpectSorts(count, width, 1000);
  }
  ExpectSorts(5000, 4, 1);
}

TEST_P(OnEachBackend, SortsTenMillionRecords) { ExpectSorts(kTenMillion, 2, 1ULL << 32); }

TEST_P(OnEachBackend, FindsTheBoundsOfEveryKey) {
  for (const std::size_t count : {0, 1, 2, 16'384, 70'001}) ExpectBounds(count, count % 3 + 1, 2);
  ExpectBounds(5000, 2, 0);
  ExpectBounds(kTenMillion, 1, 3);
}

TEST_P(OnEachBackend, RefusesArgumentsThatDoNotFit) {
  const DeviceWords words = Put(Words(12));
  EXPECT_FALSE(primitives_->Fill(words, Words(3)).ok());
  EXPECT_FALSE(primitives_->SortByKey({words, 3}, Put(Words(12))).ok());
  EXPECT_FALSE(primitives_->SortByKey({words, 2}, words).ok());
  EXPECT_FALSE(primitives_->FindBounds({words}, {words}, {words, words, words.Part(0, 1)}).ok());
}

INSTANTIATE_TEST_SUITE_P(Primitives, OnEachBackend, testing::Values(Backend::kCpu, Backend::kOpenCl, Backend::kCuda),
                         [](const auto& test) { return std::string(NameOf(test.param)); });

}  // namespace
}  // namespace adit
