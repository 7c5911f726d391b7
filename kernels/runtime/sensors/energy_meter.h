#pragma once

#include <optional>

#include "common/clock.h"
#include "common/rate.h"
#include "kernels/runtime/sensors/sensors.h"

namespace adit {

// Gives both energy and power, though a card may report only one. It trusts the energy counter where there is one.
class EnergyMeter {
 public:
  void Add(const Readings& readings, Instant now);

  std::optional<double> joules() const { return joules_; }  // since the first reading; it never falls
  std::optional<double> watts() const { return watts_; }

 private:
  std::optional<double> joules_;
  std::optional<double> watts_;
  std::optional<double> counter_;
  std::optional<Instant> read_at_;
  RateMeter counted_{60s};
};

}  // namespace adit
