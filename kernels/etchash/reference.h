#pragma once

#include "kernels/dataset/job_template.h"

namespace adit::etchash {

inline constexpr std::uint32_t kReads = 64;  // of 128 bytes each

Hashed Hash(const dataset::Chain& chain, const dataset::Input& input);

}  // namespace adit::etchash
