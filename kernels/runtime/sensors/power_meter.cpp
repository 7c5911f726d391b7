#include "kernels/runtime/sensors/power_meter.h"

namespace adit {

void PowerMeter::Add(const SensorReading& reading, Instant now) {
  if (reading.watts) {
    sum_of_watts_ += *reading.watts;
    ++samples_;
  }
  if (reading.joules) {
    if (!first_ || *reading.joules < last_.joules) first_ = {*reading.joules, now};
    last_ = {*reading.joules, now};
  }
}

std::optional<double> PowerMeter::MeanWatts() const {
  constexpr Seconds kShortestCount = 1s;  // the counter moves in steps of up to 0.1 s
  if (first_ && last_.joules > first_->joules && last_.at - first_->at >= kShortestCount) {
    return (last_.joules - first_->joules) / (last_.at - first_->at).count();
  }
  return samples_ > 0 ? std::optional(sum_of_watts_ / samples_) : std::nullopt;
}

}  // namespace adit
