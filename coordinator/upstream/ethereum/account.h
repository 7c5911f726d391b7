#pragma once

#include <string>
#include <string_view>

#include "common/status.h"
#include "coordinator/upstream/ethereum/settings.h"

namespace adit::ethereum {

// As Ethereum writes bytes.
inline std::string Prefixed(ByteView bytes) { return "0x" + ToHex(bytes); }

// An address as a person types it. Mixed case is a checksum (EIP-55), and must hold.
StatusOr<Account> ParseAccount(std::string_view text);

// With its checksum.
std::string FormatAccount(const Account& account);

}  // namespace adit::ethereum
