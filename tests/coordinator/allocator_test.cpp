#include "coordinator/farm/allocator.h"

#include <gtest/gtest.h>

#include <map>
#include <set>

namespace adit {
namespace {

TEST(Allocator, GivesEachPositionOfATinySpaceOnceWhateverIsWished) {
  for (int size = 0; size <= 70; ++size) {
    for (int least = 0; least <= 9; ++least) {
      for (int most = 0; most <= 9; ++most) {
        for (std::size_t devices = 0; devices <= 3; ++devices) {
          Allocator allocator;
          allocator.Enter("space", {0, size});
          Position next = 0;
          for (PositionRange range; !(range = allocator.Take({least, most, devices})).empty(); next = range.end) {
            ASSERT_EQ(range.start, next);
            ASSERT_LE(range.size(), std::max({least, most, 1}));
          }
          ASSERT_EQ(next, size);
        }
      }
    }
  }
}

// Every sequence of seven steps, each of which takes a lease or enters one of three jobs on two spaces.
TEST(Allocator, NeverRepeatsThroughAnyOrderOfJobs) {
  const std::array<std::pair<const char*, PositionRange>, 3> jobs = {{{"a", {0, 5}}, {"b", {0, 4}}, {"a", {3, 9}}}};
  for (unsigned sequence = 0; sequence < 1U << 14; ++sequence) {
    Allocator allocator;
    std::size_t job = 0;
    allocator.Enter(jobs[0].first, jobs[0].second);
    std::map<std::string, std::set<Position>> given;
    for (unsigned step = 0; step < 7; ++step) {
      if (const unsigned move = sequence >> (2 * step) & 3; move < jobs.size()) {
        allocator.Enter(jobs[job = move].first, jobs[move].second);
        continue;
      }
      const PositionRange range = allocator.Take({2, 2});
      for (Position position = range.start; position < range.end; ++position) {
        ASSERT_TRUE(jobs[job].second.Contains(position));
        ASSERT_TRUE(given[jobs[job].first].insert(position).second);
      }
    }
  }
}

TEST(Allocator, ReachesTheTopOfTheLargestSpaceWithoutWrapping) {
  const Position top = absl::Uint128Max();
  Allocator allocator;
  allocator.Enter("space", {0, top});
  EXPECT_EQ(allocator.Take({top - 1, top - 1}).end, top - 1);
  EXPECT_EQ(allocator.Take({top, top}).size(), 1);
  EXPECT_TRUE(allocator.Take({1, 1}).empty());
}

}  // namespace
}  // namespace adit
