#pragma once

#include <algorithm>
#include <optional>

#include "common/random.h"
#include "coordinator/job.h"
#include "coordinator/upstream/ethereum/settings.h"

namespace adit::ethereum {

// The nonces of one session, pooled or solo. Their random bytes keep its search apart from every other.
class NonceSpace {
 public:
  NonceSpace(const std::optional<Account>& king, const Random& random)
      : layout_(king ? erc918::Layout::kKing : erc918::Layout::kStandard) {
    FillRandomly(nonce_, random);
    if (king) std::ranges::copy(*king, nonce_.begin());
  }

  // 2^96 positions outlast any session, so all its jobs share one cursor.
  Job JobFor(const erc918::Word& challenge, const Account& minter) const {
    return {.work = erc918::MakeTemplate(erc918::MakeInput(challenge, minter, nonce_), layout_),
            .space = ToHex(nonce_)};
  }

 private:
  erc918::Layout layout_;
  erc918::Word nonce_{};
};

}  // namespace adit::ethereum
