#include "coordinator/upstream/tokenpool/terms.h"

#include <algorithm>

#include "common/text.h"

namespace adit::tokenpool {
namespace {

Status Malformed(std::string_view what, const Json& value) {
  return Failure("it sent '{}' as its {}", Printable(TextOf(value), 100), what);
}

// Pools compare the digest as text, and want "0x" and all 64 digits, in lower case.
std::string Prefixed(ByteView bytes) { return "0x" + ToHex(bytes); }

}  // namespace

StatusOr<Terms> Terms::Parse(const Json& challenge, const Json& pool_address, const Json& target,
                             const Json& difficulty) {
  if (challenge.is_null()) return Failure("it has no challenge to mine");
  const auto challenge_bytes = BytesIn<32>(challenge);
  const auto address_bytes = BytesIn<20>(pool_address);
  const std::optional<Uint256> target_number = NumberIn(target);
  const std::optional<Uint256> difficulty_number = NumberIn(difficulty);
  if (!challenge_bytes) return Malformed("challenge", challenge);
  if (!address_bytes) return Malformed("address", pool_address);
  if (!target_number || *target_number == Uint256()) return Malformed("share target", target);
  if (!difficulty_number) return Malformed("share difficulty", difficulty);
  // A claim of 0 gets no reply at all.
  return Terms{*challenge_bytes, *address_bytes, *target_number, std::max(*difficulty_number, Uint256(1))};
}

Dealings::Dealings(std::string payout_address, const Random& random) : payout_address_(std::move(payout_address)) {
  FillRandomly(nonce_, random);
}

std::optional<Job> Dealings::Update(const Terms& terms) {
  if (terms == terms_) return std::nullopt;
  const bool same_work = terms_ && terms_->SameWork(terms);
  terms_ = terms;
  return Job{.work = erc918::MakeTemplate(erc918::MakeInput(terms.challenge, terms.pool_address, nonce_),
                                          erc918::Layout::kStandard),
             .target = terms.target,
             .space = ToHex(nonce_),  // 2^96 positions outlast any session, so all its jobs share one cursor
             .voids_earlier = !same_work,
             .details = terms};
}

bool Dealings::IsCurrent(const Share& share) const {
  return terms_->SameWork(std::any_cast<const Terms&>(share.job->details)) && share.digest < terms_->target;
}

Json Dealings::Submission(const Share& share) const {
  // The difficulty that it was mined to; less, if the pool has raised its own since.
  int hardening = share.hardening;
  while (hardening > 0 && share.digest >= terms_->target >> hardening) --hardening;
  const Uint256 claim = terms_->difficulty << hardening;
  const bool fits_a_double = claim < Uint256::PowerOfTwo(53);
  return {Prefixed(ByteView(share.input).subspan(erc918::kNonceOffset)), payout_address_,
          Prefixed(share.digest.ToBigEndian()), fits_a_double ? Json(claim.low64()) : Json(claim.ToDecimal()),
          Prefixed(terms_->challenge)};
}

}  // namespace adit::tokenpool
