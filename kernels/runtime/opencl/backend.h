#pragma once

#include <vector>

#include "common/status.h"
#include "kernels/kernel_set.h"
#include "kernels/runtime/device.h"
#include "kernels/runtime/engine.h"

namespace adit::opencl {

// Adds the devices of every platform that the ICD loader finds, or a note that there is none.
void ListDevices(Inventory& inventory);

StatusOr<std::vector<Variant>> Variants(const Device& device, const std::vector<OpenClKernel>& kernels);

}  // namespace adit::opencl
