// What to offer for a transaction. Pure.
#pragma once

#include <algorithm>
#include <optional>

#include "coordinator/upstream/ethereum/transaction.h"

namespace adit::ethereum {

// Wei per gas.
struct Market {
  std::optional<std::uint64_t> base_fee;  // none before EIP-1559
  std::uint64_t gas_price = 0;            // that the node suggests: the base fee and a tip
};

// Nothing if the operator's cap forbids a transaction that could be mined, or that could replace `earlier`.
inline std::optional<Fees> Bid(const TokenSettings& settings, const Market& market,
                               const std::optional<Fees>& earlier) {
  const std::uint64_t cap = settings.max_gas_price;
  const std::uint64_t base = market.base_fee.value_or(0);
  const auto above = [](std::uint64_t fee) { return fee + fee / 8 + 1; };  // geth wants a tenth more
  const std::uint64_t least = earlier ? above(earlier->most) : 0;
  if (std::max(base, least) > cap) return std::nullopt;

  const std::uint64_t price = std::clamp(market.gas_price, base, cap);
  if (!market.base_fee || settings.legacy_transactions)
    return Fees{std::min(std::max({price, above(base), least}), cap)};
  const std::uint64_t tip = std::max(price - base, earlier ? above(earlier->tip.value_or(earlier->most)) : 1);
  const std::uint64_t most = std::min(std::max(2 * base + tip, least), cap);  // outlasts five full blocks
  return Fees{most, std::min(tip, most)};
}

}  // namespace adit::ethereum
