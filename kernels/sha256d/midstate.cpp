#include "kernels/sha256d/midstate.h"

#include "kernels/sha256d/reference.h"

namespace adit::sha256d {

Job MakeJob(const Header& header) {
  const auto tail = [&](int word) {
    return Load<std::uint32_t>(std::endian::big, header.bytes, kBlockSize + 4 * word);
  };
  return {.midstate = Compress(kInitialState, header.bytes), .tail = {tail(0), tail(1), tail(2)}};
}

}  // namespace adit::sha256d
