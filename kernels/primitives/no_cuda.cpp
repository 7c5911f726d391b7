#include "kernels/primitives/backends.h"

namespace adit::primitives {

StatusOr<std::unique_ptr<Primitives::Backend>> OnCuda(const Device& /*device*/) {
  return Failure("this build has no CUDA");
}

}  // namespace adit::primitives
