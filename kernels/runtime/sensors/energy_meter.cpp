#include "kernels/runtime/sensors/energy_meter.h"

#include <utility>

namespace adit {

void EnergyMeter::Add(const Readings& readings, Instant now) {
  const Seconds time = now - std::exchange(read_at_, now).value_or(now);
  const std::optional<double> counter = readings[Quantity::kJoules];
  const std::optional<double> before = std::exchange(counter_, counter);
  watts_ = readings[Quantity::kWatts];
  if (counter && before && *counter >= *before) {
    joules_ = joules_.value_or(0) + *counter - *before;
    counted_.Add(*counter - *before, time);
    if (!watts_ && counted_.PerSecond() > 0) watts_ = counted_.PerSecond();
  } else if (watts_) {
    joules_ = joules_.value_or(0) + *watts_ * time.count();
  }
}

}  // namespace adit
