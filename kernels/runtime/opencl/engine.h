#pragma once

#include <memory>

#include "common/status.h"
#include "kernels/kernel_set.h"
#include "kernels/runtime/engine.h"
#include "kernels/runtime/opencl/card.h"
#include "kernels/runtime/opencl/dataset.h"

namespace adit::opencl {

StatusOr<std::unique_ptr<Engine>> LoadEngine(const Card& card, const OpenClKernel& kernel, std::uint32_t period,
                                             std::shared_ptr<const Dataset> dataset);

}  // namespace adit::opencl
