#include "kernels/runtime/self_test.h"

#include <algorithm>
#include <mutex>
#include <set>
#include <tuple>

namespace adit {
namespace {

// The reference is checked only once, since with a calendar that may take the cache of another epoch.
Status TestReference(const Stage& stage, const KnownAnswer& answer) {
  const Algorithm& algorithm = stage.algorithm();
  static std::mutex mutex;
  static std::set<std::tuple<decltype(algorithm.hash), std::string, std::string>> passed;
  const std::scoped_lock lock(mutex);
  const auto question = std::tuple(algorithm.hash, std::string(answer.input), std::string(answer.digest));
  if (passed.contains(question)) return OkStatus();
  if (algorithm.hash(HeaderOf(answer).bytes) != Uint256::FromBigEndian(FromHex(answer.digest).value_or(Bytes()))) {
    return Failure("the reference misses a known answer");
  }
  passed.insert(question);
  const Stage of_answer(algorithm, HeaderOf(answer));
  if (stage.has_dataset() && !stage.SharesDatasetWith(of_answer)) of_answer.ForgetReference();
  return OkStatus();
}

void AddSearches(const Algorithm& algorithm, const Header& header, std::vector<KnownSearch>& searches) {
  const std::uint64_t window = Affordable(algorithm, 120ms, 1021) | 1;  // odd, to end between a kernel's batches
  const std::uint64_t nonce = algorithm.NonceIn(header);
  const NonceRange range{std::min(nonce - std::min(nonce, window / 2), algorithm.last_nonce() - window + 1), window};
  std::vector<std::uint64_t> tops(window);
  for (std::uint64_t i = 0; i < window; ++i) tops[i] = algorithm.Hash(header, range.start + i).top64();
  const std::uint64_t top = tops[nonce - range.start];

  // With the first filter about one nonce in five passes. With the second the answer just passes, and with the third it
  // just fails.
  for (const std::uint64_t filter : {~std::uint64_t{0} / 5, top, top - 1}) {
    searches.push_back({header, range, filter, {}});
    for (std::uint64_t i = 0; i < window; ++i) {
      if (tops[i] <= filter) searches.back().nonces.push_back(range.start + i);
    }
  }
}

}  // namespace

Status KnownSearch::Judge(const Findings& findings) const {
  const NonceRange searched{range.start, findings.searched};
  const auto end = std::ranges::partition_point(nonces, [&](std::uint64_t nonce) { return searched.Contains(nonce); });
  if (std::ranges::equal(findings.nonces, std::span(nonces.begin(), end))) return OkStatus();
  return Miscalculation("it fails a known-answer test ({} hits, {} expected)", findings.nonces.size(),
                        end - nonces.begin());
}

StatusOr<std::vector<KnownSearch>> KnownSearches(const Stage& stage) {
  std::vector<KnownSearch> searches;
  for (const KnownAnswer& answer : stage.algorithm().known_answers) {
    ADIT_TRY(TestReference(stage, answer));
    AddSearches(stage.algorithm(), stage.Place(HeaderOf(answer)), searches);
  }
  return searches;
}

Status SelfTest(const std::vector<KnownSearch>& searches, Searcher& searcher) {
  for (const KnownSearch& known : searches) {
    ADIT_ASSIGN(std::vector<std::uint64_t> found, searcher.FindAll(known.header, known.range, known.filter));
    ADIT_TRY(known.Judge({known.range.count, std::move(found)}));
  }
  return OkStatus();
}

std::uint32_t Affordable(const Algorithm& algorithm, Seconds time, std::uint32_t most) {
  return static_cast<std::uint32_t>(std::clamp<double>(time.count() / algorithm.hash_seconds, 1, most));
}

Header HeaderOf(const KnownAnswer& answer) { return {FromHex(answer.input).value_or(Bytes()), answer.nonce_offset}; }

}  // namespace adit
