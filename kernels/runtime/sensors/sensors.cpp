#include "kernels/runtime/sensors/sensors.h"

#include "kernels/runtime/sensors/hwmon.h"
#include "kernels/runtime/sensors/nvml.h"

namespace adit {

std::vector<Sensor> OpenSensors(const Device& device) {
  if (!device.is_gpu) return {};
  std::vector<Sensor> nvidia = OpenNvml(device);
  return nvidia.empty() ? OpenHwmon(device) : std::move(nvidia);
}

}  // namespace adit
