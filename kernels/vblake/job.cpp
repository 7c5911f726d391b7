#include "kernels/vblake/job.h"

#include "kernels/vblake/reference.h"

namespace adit::vblake {

Job MakeJob(const Header& header) {
  Bytes input = header.bytes;
  Store(std::endian::big, std::uint32_t{0}, input, kNonceOffset);
  return {.message = Message(input)};
}

}  // namespace adit::vblake
