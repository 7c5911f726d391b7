#include <gtest/gtest.h>

#include <array>
#include <random>

#include "tests/fuzz/targets.h"

namespace adit {
namespace {

// Changes a few bytes, or puts an awkward value in the place of a JSON one.
std::string Mutated(std::string text, std::mt19937_64& random) {
  constexpr std::array kValues = {
      "null", "true",   "0",           "-1", "1e999", "0.5", "4294967295",  "18446744073709551616",
      "\"\"", "\"0x\"", "\"\\u001b\"", "[]", "[[]]",  "{}",  "\"ffffffff\""};
  const std::size_t at = random() % text.size();
  if (random() % 3 == 0) return text.replace(at, random() % 3, random() % 3, static_cast<char>(random()));
  const std::size_t start = text.find_first_of(":[,", at);
  if (start == std::string::npos) return text.substr(0, at);
  return text.replace(start + 1, text.find_first_of(",]}", start + 1) - start - 1, kValues[random() % kValues.size()]);
}

TEST(Parsers, KeepTheirPromisesOnMutatedInput) {
  for (const FuzzTarget& target : FuzzTargets()) {
    std::mt19937_64 random(11);
    for (const std::string& seed : target.seeds) {
      EXPECT_TRUE(target.feed(seed)) << target.name << " makes nothing of its seed " << seed;
      for (int round = 0; round < 400; ++round) {
        const std::string input = Mutated(seed, random);
        ASSERT_NO_THROW(target.feed(input)) << target.name << ": " << input;
      }
    }
  }
}

}  // namespace
}  // namespace adit
