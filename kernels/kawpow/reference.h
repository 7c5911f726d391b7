#pragma once

#include "kernels/dataset/job_template.h"

namespace adit::kawpow {

Hashed Hash(const dataset::Chain& chain, const dataset::Input& input);

}  // namespace adit::kawpow
