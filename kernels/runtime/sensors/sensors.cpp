#include "kernels/runtime/sensors/sensors.h"

#include "kernels/runtime/sensors/hwmon.h"
#include "kernels/runtime/sensors/nvml.h"

namespace adit {

std::unique_ptr<Sensors> OpenSensors(const Device& device) {
  if (!device.is_gpu) return nullptr;
  std::unique_ptr<Sensors> nvidia = OpenNvml(device);
  return nvidia != nullptr ? std::move(nvidia) : OpenHwmon(device);
}

}  // namespace adit
