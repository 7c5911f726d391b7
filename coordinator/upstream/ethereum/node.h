#pragma once

#include <functional>
#include <string>
#include <vector>

#include "coordinator/upstream/ethereum/fees.h"
#include "io/json.h"
#include "io/network.h"

namespace adit::ethereum {

// All that is read here is read at one block.
struct ChainState {
  std::string block;  // its number, as the node writes it
  erc918::Word challenge{};
  Uint256 target;

  // Only when asked for.
  Market market;
  std::uint64_t account_nonce = 0;
  std::vector<std::optional<bool>> succeeded;  // by transaction asked about; none until it is mined
};

// The questions that a minter has for an Ethereum node. One that the node refuses gives a FailedPrecondition error.
class Node {
 public:
  template <class T>
  using Then = std::function<void(const StatusOr<T>&)>;

  Node(Network& network, const TokenSettings& token, const Account& account)
      : network_(network), token_(token), account_(account) {}

  void ChainId(const Then<std::uint64_t>& then) const;
  // False only if the node says that the account could not pay for any mint.
  void CanPay(const std::function<void(bool)>& then) const;
  void Read(bool with_account, const std::vector<erc918::Word>& transactions, const Then<ChainState>& then) const;
  // Runs a call of the contract as our account, at no cost. Gives the gas limit for it.
  void Simulate(ByteView data, const std::string& block, const Then<std::uint64_t>& then) const;
  void Send(ByteView transaction, const std::function<void(const Status&)>& then) const;

 private:
  struct Call {
    const char* method;
    Json params;
  };

  // At once, though not as a batch, which not every node takes.
  void CallAll(const std::vector<Call>& calls, const Then<std::vector<Json>>& then) const;
  StatusOr<ChainState> StateIn(const Json& block, const std::vector<Json>& results) const;

  Network& network_;
  const TokenSettings& token_;
  const Account account_;
};

}  // namespace adit::ethereum
