#include "coordinator/upstream/tokenpool/terms.h"

#include <algorithm>

#include "coordinator/upstream/ethereum/account.h"

namespace adit::tokenpool {

StatusOr<Terms> Terms::Parse(const Json& challenge, const Json& pool_address, const Json& target,
                             const Json& difficulty) {
  if (challenge.is_null()) return Failure("it has no challenge to mine");
  Terms terms;
  ADIT_ASSIGN(terms.challenge, Need(BytesIn<32>, challenge, "challenge"));
  ADIT_ASSIGN(terms.pool_address, Need(BytesIn<20>, pool_address, "address"));
  ADIT_ASSIGN(terms.target, Need(NumberIn, target, "share target"));
  ADIT_ASSIGN(terms.difficulty, Need(NumberIn, difficulty, "share difficulty"));
  if (terms.target == Uint256()) return Malformed("share target", target);
  terms.difficulty = std::max(terms.difficulty, Uint256(1));  // a claim of 0 gets no reply at all
  return terms;
}

Dealings::Dealings(const Session::Context& context)
    : context_(context), nonces_(context.settings.token.king, context.random) {}

std::optional<Job> Dealings::Update(Terms terms) {
  // A difficulty of the operator's is ours alone: we mine to it and claim it. It never goes below the pool's.
  if (const std::optional<Uint256> own = Uint256::Parse(context_.settings.difficulty); own > terms.difficulty) {
    const Uint256 max_target = context_.settings.token.max_target.value_or(terms.target * terms.difficulty.low64());
    terms.target = std::min(terms.target, max_target / *own);
    terms.difficulty = *own;
  }
  if (terms == terms_) return std::nullopt;
  Job job = nonces_.JobFor(terms.challenge, terms.pool_address);
  job.target = terms.target;
  job.voids_earlier = !terms_ || !terms_->SameWork(terms);
  job.details = terms;
  terms_ = terms;
  return job;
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
  // Pools compare the digest as text, and want "0x" and all 64 digits, in lower case.
  return {ethereum::Prefixed(ByteView(share.input).subspan(erc918::kNonceOffset)), context_.pool.user,
          ethereum::Prefixed(share.digest.ToBigEndian()), fits_a_double ? Json(claim.low64()) : Json(claim.ToDecimal()),
          ethereum::Prefixed(terms_->challenge)};
}

}  // namespace adit::tokenpool
