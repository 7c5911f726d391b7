#pragma once

#include <string>
#include <string_view>

#include "common/status.h"

namespace adit {

inline constexpr std::size_t kMaxTextFileBytes = 1 << 20;

// A file that an operator may have saved from an editor. Errors call it `what`, since a secret may have been typed in
// place of its name.
StatusOr<std::string> ReadTextFile(const std::string& path, std::string_view what);

}  // namespace adit
