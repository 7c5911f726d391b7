#include "kernels/runtime/self_test.h"

#include <algorithm>

namespace adit {
namespace {

constexpr std::uint64_t kWindow = 1021;  // nonces around each answer; a prime, to end between a kernel's batches

Status AddSearches(const Algorithm& algorithm, const KnownAnswer& answer, std::vector<KnownSearch>& searches) {
  const Header header = HeaderOf(answer);
  const std::uint64_t nonce = algorithm.NonceIn(header);
  const Uint256 digest = Uint256::FromBigEndian(FromHex(answer.digest).value_or(Bytes()));
  if (algorithm.Hash(header, nonce) != digest) return Failure("the reference misses a known answer");

  const NonceRange range{std::min(nonce - std::min(nonce, kWindow / 2), algorithm.last_nonce() - kWindow + 1), kWindow};
  std::vector<std::uint64_t> tops(kWindow);
  for (std::uint64_t i = 0; i < kWindow; ++i) tops[i] = algorithm.Hash(header, range.start + i).top64();

  // About one nonce in five passes, the answer just passes, and the answer just fails.
  for (const std::uint64_t filter : {~std::uint64_t{0} / 5, digest.top64(), digest.top64() - 1}) {
    searches.push_back({header, range, filter, {}});
    for (std::uint64_t i = 0; i < kWindow; ++i) {
      if (tops[i] <= filter) searches.back().nonces.push_back(range.start + i);
    }
  }
  return OkStatus();
}

}  // namespace

Status KnownSearch::Judge(const Findings& findings) const {
  const NonceRange searched{range.start, findings.searched};
  const auto end = std::ranges::partition_point(nonces, [&](std::uint64_t nonce) { return searched.Contains(nonce); });
  if (std::ranges::equal(findings.nonces, std::span(nonces.begin(), end))) return OkStatus();
  return Miscalculation("it fails a known-answer test ({} hits, {} expected)", findings.nonces.size(),
                        end - nonces.begin());
}

StatusOr<std::vector<KnownSearch>> KnownSearches(const Algorithm& algorithm) {
  std::vector<KnownSearch> searches;
  for (const KnownAnswer& answer : algorithm.known_answers) ADIT_TRY(AddSearches(algorithm, answer, searches));
  return searches;
}

Status SelfTest(const Algorithm& algorithm, Searcher& searcher) {
  ADIT_ASSIGN(const std::vector<KnownSearch> searches, KnownSearches(algorithm));
  for (const KnownSearch& known : searches) {
    ADIT_ASSIGN(std::vector<std::uint64_t> found, searcher.FindAll(known.header, known.range, known.filter));
    ADIT_TRY(known.Judge({known.range.count, std::move(found)}));
  }
  return OkStatus();
}

Header HeaderOf(const KnownAnswer& answer) { return {FromHex(answer.input).value_or(Bytes()), answer.nonce_offset}; }

}  // namespace adit
