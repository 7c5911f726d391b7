#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "common/bytes.h"

namespace adit {

// Bitcoin's alphabet. Each leading zero byte is a '1'.
std::string ToBase58(ByteView bytes);
std::optional<Bytes> FromBase58(std::string_view text);

}  // namespace adit
