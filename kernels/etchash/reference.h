#pragma once

#include "kernels/dataset/job_template.h"

namespace adit::etchash {

Hashed Hash(const dataset::Chain& chain, const dataset::Input& input);

}  // namespace adit::etchash
