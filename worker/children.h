// Only a worker's children call CUDA or OpenCL, because a driver's error can poison a process and its call can hang for
// good. This is how they are started. Each runs a hidden subcommand, and speaks to its parent in packets.
#pragma once

#include <memory>
#include <vector>

#include "common/status.h"
#include "io/child.h"
#include "kernels/runtime/selection.h"

namespace adit {

inline constexpr const char* kProbeCommand = "probe-process";
inline constexpr const char* kDeviceCommand = "device-process";

// Has a child list the devices, and chooses among them. Blocks; SIGINT or SIGTERM gives a Cancelled error.
StatusOr<std::vector<ChosenDevice>> ProbeDevices(const DeviceRequest& request);
Status RunProbeProcess();

// The child takes v1::CoordinatorMessage and gives v1::WorkerMessage, one a packet.
StatusOr<std::unique_ptr<Child>> StartDeviceProcess(const ChosenDevice& chosen);
Status RunDeviceProcess();

}  // namespace adit
