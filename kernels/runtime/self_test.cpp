#include "kernels/runtime/self_test.h"

#include <algorithm>

namespace adit {
namespace {

constexpr std::uint64_t kWindow = 1021;  // nonces around each answer; a prime, to end between a kernel's batches

Status TestAnswer(const Algorithm& algorithm, const KnownAnswer& answer, Searcher& searcher) {
  const Header header = HeaderOf(answer);
  const std::uint64_t nonce = algorithm.NonceIn(header);
  const Uint256 digest = Uint256::FromBigEndian(FromHex(answer.digest).value_or(Bytes()));
  if (algorithm.Hash(header, nonce) != digest) return Failure("the reference misses a known answer");

  const NonceRange range{std::min(nonce - std::min(nonce, kWindow / 2), algorithm.last_nonce() - kWindow + 1), kWindow};
  std::vector<std::uint64_t> tops(kWindow);
  for (std::uint64_t i = 0; i < kWindow; ++i) tops[i] = algorithm.Hash(header, range.start + i).top64();

  // The answer just passes, the answer just fails, and about one nonce in five passes.
  for (const std::uint64_t filter : {digest.top64(), digest.top64() - 1, ~std::uint64_t{0} / 5}) {
    std::vector<std::uint64_t> expected;
    for (std::uint64_t i = 0; i < kWindow; ++i) {
      if (tops[i] <= filter) expected.push_back(range.start + i);
    }
    ADIT_ASSIGN(const std::vector<std::uint64_t> found, searcher.FindAll(header, range, filter));
    if (found != expected) {
      return Failure("it fails its known-answer test ({} hits, {} expected)", found.size(), expected.size());
    }
  }
  return OkStatus();
}

}  // namespace

Status SelfTest(const Algorithm& algorithm, Searcher& searcher) {
  for (const KnownAnswer& answer : algorithm.known_answers) ADIT_TRY(TestAnswer(algorithm, answer, searcher));
  return OkStatus();
}

Header HeaderOf(const KnownAnswer& answer) { return {FromHex(answer.input).value_or(Bytes()), answer.nonce_offset}; }

}  // namespace adit
