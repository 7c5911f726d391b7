#pragma once

#include <string_view>

#include "common/bytes.h"
#include "common/status.h"
#include "kernels/algorithm.h"

namespace adit::bitcoind {

// The script that pays an address: Base58Check, bech32 or bech32m. Its checksum must hold.
StatusOr<Bytes> PayoutScript(const Algorithm& algorithm, std::string_view address);

}  // namespace adit::bitcoind
