#pragma once

#include <string>
#include <vector>

#include "common/status.h"

namespace adit::cli {

bool IsSolidityMinerFlag(const std::string& argument);  // as in "pool=URL"

// The command line of `adit mine`, with other miners' flags turned into ours. It may become another command's.
StatusOr<std::vector<std::string>> InOurFlags(const std::vector<std::string>& arguments);

}  // namespace adit::cli
