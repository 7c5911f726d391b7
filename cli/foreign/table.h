// The flags of other miners, and what becomes of each.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "cli/foreign/translation.h"

namespace adit::cli {

struct ForeignFlag {
  enum class Takes : std::uint8_t { kNothing, kValue };
  using Action = std::function<void(const std::string& name, const std::string& value, Translation& into)>;

  std::string names;  // with spaces between
  Takes takes;
  Action action;
};

// Null if no miner that we know of has it, or if it is ours too.
const ForeignFlag* ForeignFlagNamed(std::string_view name);

}  // namespace adit::cli
