#pragma once

#include <hwy/targets.h>

#include <string>

namespace adit::cpu {

// The instruction set that Highway's dispatch picks on this processor, such as "AVX2". Better ones have lower bits.
inline std::string TargetName() {
  const std::int64_t usable = hwy::SupportedTargets() & HWY_TARGETS;
  return hwy::TargetName(usable & -usable);
}

}  // namespace adit::cpu
