#pragma once

#include <string_view>

#include "common/address.h"
#include "common/status.h"

namespace adit {

// Tries the address and lets it go again, because the servers that we use do not say why they cannot listen. Gives it
// with a numeric host. An error tells the operator to change `flag`.
StatusOr<Address> Listenable(const Address& address, std::string_view flag);

}  // namespace adit
