#pragma once

#include <filesystem>

#include "adit/v1/control.pb.h"
#include "common/status.h"

namespace adit {

inline constexpr std::uint32_t kMaxShareRows = 50'000;

// Only reads, so it may run beside the coordinator that writes the journal, on any thread or in another process.
StatusOr<v1::SharesReply> QueryShares(const std::filesystem::path& folder, const v1::SharesRequest& request);

}  // namespace adit
