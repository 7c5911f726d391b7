#pragma once

#include <memory>

#include "common/status.h"
#include "kernels/kernel_set.h"
#include "kernels/runtime/engine.h"
#include "kernels/runtime/opencl/api.h"

namespace adit::opencl {

StatusOr<std::unique_ptr<Engine>> LoadEngine(const cl::Device& device, const OpenClKernel& kernel);

}  // namespace adit::opencl
