// The flags of other miners, and what becomes of each.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/foreign/translation.h"

namespace adit::cli {

struct ForeignFlag {
  enum class Takes : std::uint8_t {
    kNothing,
    kValue,
    kValues
  };  // the last: all up to the next flag, with spaces between
  using Action = std::function<void(const std::string& name, const std::string& value, Translation& into)>;

  std::string names;  // with spaces between
  Takes takes;
  Action action;
};
using Table = std::vector<ForeignFlag>;

ForeignFlag::Action Is(const char* ours);    // with the same value
ForeignFlag::Action Sets(const char* ours);  // a switch
ForeignFlag::Action Runs(const char* command);
ForeignFlag::Action PassedOver(const char* why);
ForeignFlag::Action Refused(const char* instead);

inline constexpr const char* kCardSettings =
    "Adit changes no setting of a card: use nvidia-smi, or --power-cap and --tstop";

const ForeignFlag* FlagIn(const Table& table, std::string_view name);
// Null if no miner that we know of has it, or if it is ours too.
const ForeignFlag* ForeignFlagNamed(std::string_view name);

}  // namespace adit::cli
