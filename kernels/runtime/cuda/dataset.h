#pragma once

#include <memory>

#include "kernels/runtime/cuda/launch.h"
#include "kernels/runtime/datasets.h"

namespace adit::cuda {

StatusOr<std::shared_ptr<const Dataset>> OpenDataset(int ordinal, const dataset::Epoch& epoch, const OnProgress& show);

}  // namespace adit::cuda
