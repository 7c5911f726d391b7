// The door to the back ends. Both calls load GPU drivers, which can hang: a worker makes them only in its children.
#pragma once

#include <optional>
#include <vector>

#include "common/status.h"
#include "kernels/algorithm.h"
#include "kernels/runtime/device.h"
#include "kernels/runtime/engine.h"

namespace adit {

// All that the back ends see, with ids given. Asking for the CPU alone loads no driver.
Inventory TakeInventory(std::optional<Backend> wanted = std::nullopt);

StatusOr<std::vector<Variant>> VariantsFor(const Algorithm& algorithm, const Device& device);

}  // namespace adit
