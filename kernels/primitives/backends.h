#pragma once

#include <memory>

#include "kernels/primitives/primitives.h"

namespace adit::primitives {

inline constexpr std::size_t kSpareHostWords = 16 << 20;  // the rest of the host's memory is not ours to take

std::unique_ptr<Primitives::Backend> OnHost();
StatusOr<std::unique_ptr<Primitives::Backend>> OnCuda(const Device& device);
StatusOr<std::unique_ptr<Primitives::Backend>> OnOpenCl(const Device& device);

}  // namespace adit::primitives
