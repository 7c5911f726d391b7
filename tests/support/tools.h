// Tests that need an outside program skip visibly without it. Where ADIT_REQUIRE_TOOLS is set, as in CI, they fail.
#pragma once

#include <absl/strings/str_split.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <string>

namespace adit {

inline bool IsOnPath(const std::string& program) {
  const char* path = secure_getenv("PATH");
  for (const absl::string_view folder : absl::StrSplit(path == nullptr ? "" : path, ':')) {
    if (access((std::filesystem::path(std::string(folder)) / program).c_str(), X_OK) == 0) return true;
  }
  return false;
}

inline bool ToolsAreRequired() { return secure_getenv("ADIT_REQUIRE_TOOLS") != nullptr; }

}  // namespace adit

// Ends the test, or its SetUp, for want of something that can be installed.
#define ADIT_MISSING_TOOL(name)                                                                             \
  do {                                                                                                      \
    if (::adit::ToolsAreRequired()) FAIL() << (name) << " is not installed, and ADIT_REQUIRE_TOOLS is set"; \
    GTEST_SKIP() << (name) << " is not installed";                                                          \
  } while (false)

#define ADIT_NEED_TOOL(program)                                 \
  do {                                                          \
    if (!::adit::IsOnPath(program)) ADIT_MISSING_TOOL(program); \
  } while (false)
