#pragma once

#include <optional>

#include "common/clock.h"
#include "kernels/runtime/sensors/sensors.h"

namespace adit {

// The mean power over a series of readings. It trusts the energy counter where there is one: the power that a card
// reports is itself a mean over the last second, and so still holds what went before.
class PowerMeter {
 public:
  void Add(const SensorReading& reading, Instant now);
  std::optional<double> MeanWatts() const;

 private:
  struct Count {
    double joules = 0;
    Instant at;
  };

  std::optional<Count> first_;
  Count last_;
  double sum_of_watts_ = 0;
  int samples_ = 0;
};

}  // namespace adit
