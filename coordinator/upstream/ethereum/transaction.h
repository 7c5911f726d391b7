#pragma once

#include <cstdint>
#include <optional>

#include "common/bytes.h"
#include "coordinator/upstream/ethereum/settings.h"

namespace adit::ethereum {

// Wei per gas.
struct Fees {
  std::uint64_t most = 0;
  std::optional<std::uint64_t> tip;  // none: a legacy transaction (EIP-155), whose gas price is `most`
};

struct Transaction {
  std::uint64_t chain_id = 0;
  std::uint64_t nonce = 0;  // the account's
  Fees fees;
  std::uint64_t gas_limit = 0;
  std::optional<Account> to;  // none creates a contract
  Uint256 value;
  Bytes data;
};

// Nothing if the bytes are no key.
std::optional<Account> AccountOf(const PrivateKey& key);

// For eth_sendRawTransaction. Its Keccak-256 is the transaction's hash.
Bytes Sign(const Transaction& transaction, const PrivateKey& key);

}  // namespace adit::ethereum
