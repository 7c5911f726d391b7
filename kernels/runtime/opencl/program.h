#pragma once

#include <string>

#include "common/status.h"
#include "kernels/runtime/opencl/api.h"

namespace adit::opencl {

// Compiles a program, or takes it from $XDG_CACHE_HOME/adit/opencl, where it is kept under a hash of the source, the
// options, the device and the driver. A cache that is missing, read-only or damaged only costs the time to compile.
StatusOr<cl::Program> BuildProgram(const cl::Context& context, const cl::Device& device, const std::string& source,
                                   const std::string& options);

}  // namespace adit::opencl
