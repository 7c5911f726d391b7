#pragma once

#include <filesystem>

#include "adit/v1/control.pb.h"
#include "common/status.h"

namespace adit {

// A reply ends with the hour in which it has reached this many.
inline constexpr int kHourRowsAtOnce = 50'000;

// Only reads, as QueryShares does. The journal may be of an earlier version.
StatusOr<v1::HoursReply> QueryHours(const std::filesystem::path& folder, const v1::HoursRequest& request);

}  // namespace adit
