#pragma once

#include "cli/command.h"
#include "kernels/runtime/selection.h"

namespace adit::cli {

Flags DeviceFlags(DeviceRequest& request);

}  // namespace adit::cli
