#pragma once

#include <cstddef>

#include "common/bytes.h"

namespace adit {

// A whole input of the hash, and the place in it where a search counts. What stands there now does not matter.
struct Header {
  Bytes bytes;
  std::size_t nonce_offset = 0;

  bool operator==(const Header&) const = default;
};

}  // namespace adit
