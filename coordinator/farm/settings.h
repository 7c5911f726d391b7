#pragma once

#include "common/clock.h"

namespace adit {

struct FarmSettings {
  double max_share_rate = 200;  // a second, for the whole farm
  double audit_rate = 2000;     // likewise
  Seconds ramp = 5s;            // over which a cold farm switches on; one of under 50 devices takes less
};

}  // namespace adit
