#include "cli/foreign/flags.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "cli/command.h"
#include "cli/foreign/ethash_miners.h"
#include "cli/foreign/solidity.h"
#include "cli/foreign/table.h"
#include "cli/settings/setting.h"

namespace adit::cli {
namespace {

// "--name=value", "name=value" and "-nvalue" carry their value.
Translation::Option Split(const std::string& argument) {
  const bool is_short = argument.size() > 2 && argument[0] == '-' && argument[1] != '-';
  const std::size_t end = is_short ? 2 : argument.find('=');
  if (end == std::string::npos) return {argument};
  return {argument.substr(0, end), argument.substr(is_short ? end : end + 1)};
}

using Place = std::vector<std::string>::const_iterator;

// Takes what else the flag needs from the arguments after it.
StatusOr<std::string> ValueFor(const ForeignFlag& flag, Translation::Option given, Place& next, Place end) {
  auto& [name, value] = given;
  if (flag.takes == ForeignFlag::Takes::kValue && !value) {
    if (next == end) return Invalid("{} needs a value", name);
    return *next++;
  }
  while (flag.takes == ForeignFlag::Takes::kValues && next != end && !next->starts_with('-')) {
    value = (value ? *value + " " : "") + *next++;
  }
  return value.value_or("");
}

// For where --benchmark is added to a line that mines.
void DropPools(const Flags& ours, Translation& translation) {
  std::erase_if(translation.options, [&](const Translation::Option& each) {
    const Flag* const flag = FlagNamed(ours, Split(each.flag).flag);
    return flag != nullptr && (flag->key() == "url" || IsOfAPool(flag->key()));
  });
}

StatusOr<Translation> Translate(const std::vector<std::string>& arguments) {
  const Flags ours = Joined({FlagsOf(Mine()), {{"-c,--config", "FILE"}}});
  const Table clashing = ClashingFlagsOf(arguments);
  Translation translation;
  std::map<std::string, std::string> solidity;
  for (auto next = arguments.begin() + 1; next != arguments.end();) {
    const std::string& argument = *next++;
    const auto [name, value] = Split(argument);
    const ForeignFlag* foreign = FlagIn(clashing, name);
    if (foreign == nullptr && name.starts_with('-')) foreign = ForeignFlagNamed(name);
    if (IsSolidityMinerFlag(argument)) {
      solidity[name] = value.value_or("true");
    } else if (foreign == nullptr) {
      const Flag* const flag = FlagNamed(ours, name);
      const bool value_follows = flag != nullptr && !flag->value_name.empty() && !value && next != arguments.end();
      translation.options.push_back({argument, value_follows ? std::optional(*next++) : std::nullopt});
    } else {
      ADIT_ASSIGN(const std::string text, ValueFor(*foreign, {name, value}, next, arguments.end()));
      foreign->action(name, text, translation);
    }
  }
  if (!solidity.empty()) TranslateSolidityMiner(solidity, translation);
  FinishEthashMiners(translation);
  if (translation.command != "mine") DropPools(ours, translation);
  return translation;
}

}  // namespace

bool IsSolidityMinerFlag(const std::string& argument) {
  const auto [name, value] = Split(argument);
  return IsSolidityMinerKey(name) && (value || name.starts_with("list"));  // "pool" alone is a command of ours
}

StatusOr<std::vector<std::string>> InOurFlags(const std::vector<std::string>& arguments) {
  ADIT_ASSIGN(const Translation translation, Translate(arguments));
  if (!translation.refused.empty()) return Invalid("{}", fmt::join(translation.refused, "; "));
  for (const std::string& note : translation.passed_over) spdlog::warn("passing over {}", note);
  std::vector<std::string> translated = {translation.command};
  for (const auto& [flag, value] : translation.options) {
    translated.push_back(flag);
    if (value) translated.push_back(*value);
  }
  return translated;
}

}  // namespace adit::cli
