// A card's sensors. They are only ever read, and need neither CUDA nor OpenCL.
#pragma once

#include <memory>
#include <optional>

#include "kernels/runtime/device.h"

namespace adit {

// What the card cannot tell just now is absent, never 0.
struct SensorReading {
  std::optional<double> watts;
  std::optional<double> joules;  // a counter from an arbitrary start, which a driver reload resets
};

class Sensors {
 public:
  virtual ~Sensors() = default;

  virtual SensorReading Read() const = 0;  // can take tens of milliseconds
};

// Null for a device that has none.
std::unique_ptr<Sensors> OpenSensors(const Device& device);

}  // namespace adit
