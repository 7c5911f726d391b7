#pragma once

#include <string>
#include <string_view>

#include "common/status.h"
#include "coordinator/upstream/ethereum/settings.h"

namespace adit::ethereum {

// The key in a keystore file of version 3, as geth, ethers and Foundry write it. Takes a second or so, by design.
StatusOr<PrivateKey> OpenKeystore(std::string_view text, const std::string& password);

}  // namespace adit::ethereum
