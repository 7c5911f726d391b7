#pragma once

#include "adit/v1/control.pb.h"
#include "common/address.h"
#include "common/status.h"

namespace adit {

// Blocks for at most 5 s.
StatusOr<v1::FarmStatus> FetchStatus(const Address& coordinator);

}  // namespace adit
