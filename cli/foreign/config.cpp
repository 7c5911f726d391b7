#include "cli/foreign/config.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "cli/foreign/ethash_miners.h"
#include "cli/foreign/solidity.h"
#include "cli/foreign/table.h"
#include "cli/settings/setting.h"
#include "common/text.h"
#include "io/json.h"

namespace adit::cli {
namespace {

std::string BareText(const Json& value) {
  if (!value.is_array()) return std::string(absl::StripAsciiWhitespace(value.is_null() ? "" : TextOf(value)));
  std::vector<std::string> items;
  for (const Json& item : value) items.push_back(TextOf(item));
  return fmt::format("{}", fmt::join(items, ","));
}

// Its keys are its long flags.
void AddCcminerKey(const std::string& key, const Json& value, const Flags& ours, Translation& into) {
  if (key.starts_with('_') || value == false || value.is_null()) return;  // a comment, or a switch that is off
  const std::string text = key == "pass" ? TextOf(value) : BareText(value);
  const Flag* const flag = FlagNamed(ours, "--" + key);
  const ForeignFlag* const foreign = ForeignFlagNamed("--" + key);
  const bool is_switch =
      flag != nullptr ? flag->value_name.empty() : foreign != nullptr && foreign->takes == ForeignFlag::Takes::kNothing;
  if (is_switch && (text == "0" || text == "false")) return;
  if (flag != nullptr) {
    into.options.push_back({"--" + key, flag->value_name.empty() ? std::nullopt : std::optional(text)});
  } else if (foreign != nullptr) {
    foreign->action(key, text, into);
  } else {
    into.passed_over.push_back(key + ": Adit knows no such setting");
  }
}

void AddCcminerPool(const Json& pool, const Json& config, const Flags& ours, Translation& into) {
  AddCcminerKey("url", pool["url"], ours, into);
  for (const char* key : {"user", "pass"})
    AddCcminerKey(key, Field(pool.contains(key) ? pool : config, key), ours, into);
  for (const auto& [key, value] : pool.items()) {
    if (key == "userpass") AddCcminerKey(key, value, ours, into);
    if (std::ranges::count(std::array{"url", "user", "pass", "userpass", "algo", "disabled"}, key) > 0) continue;
    AddCcminerKey(key.starts_with('_') ? key : "pool-" + key, value, {}, into);
  }
}

Translation FromCcminer(const Json& config, const Flags& ours) {
  Translation translation;
  for (const auto& [key, value] : config.items()) {
    if (key != "pools" && key != "url") AddCcminerKey(key, value, ours, translation);
  }
  AddCcminerKey("url", Field(config, "url"), ours, translation);
  std::string algorithm = BareText(Field(config, "algo"));
  for (int number = 1; const Json& pool : Field(config, "pools")) {
    const std::string name = fmt::format("pool {}", number++);
    const std::string its_algorithm = BareText(Field(pool, "algo"));
    if (!Field(pool, "url").is_string() || Field(pool, "disabled") == true || Field(pool, "disabled") == 1) {
      translation.passed_over.push_back(name + ": it is disabled, or has no url");
      continue;
    }
    if (algorithm.empty() && !its_algorithm.empty())
      translation.options.push_back({"--algo", algorithm = its_algorithm});
    if (!its_algorithm.empty() && its_algorithm != algorithm) {
      translation.refused.push_back(name + ": it is for another algorithm, which `adit switch-pool` changes to");
      continue;
    }
    AddCcminerPool(pool, config, ours, translation);
  }
  FinishEthashMiners(translation);
  return translation;
}

// Its file has a list of cards for each maker, where its command line has numbers.
void AddSolidityCards(const std::string& maker, const Json& cards, std::map<std::string, std::string>& values,
                      Translation& into) {
  std::vector<std::string> allowed;
  bool has_intensity = false;
  for (const Json& card : cards) {
    if (Field(card, "AllowDevice") == true) allowed.push_back(TextOf(Field(card, "DeviceID")));
    has_intensity |= Field(card, "Intensity").is_number() && Field(card, "Intensity") > 0;
  }
  if (has_intensity) into.passed_over.push_back(maker + "Devices' Intensity: launches are tuned at the start; see -i");
  if (allowed.size() < cards.size())
    values[maker + "Device"] = allowed.empty() ? "" : fmt::format("{}", fmt::join(allowed, ","));
  if (allowed.empty() && !cards.empty())
    into.passed_over.push_back(maker + "Devices: none is allowed; choose cards with -d");
}

Translation FromSolidityMiner(const Json& config) {
  Translation translation;
  std::map<std::string, std::string> values;
  for (const auto& [key, value] : config.items()) {
    if (key.ends_with("Devices")) {
      AddSolidityCards(key.substr(0, key.rfind("Devices")), value, values, translation);
    } else if (key != "cpuDevice") {
      values[key] = BareText(value);
    }
  }
  TranslateSolidityMiner(values, translation);
  return translation;
}

using Keys = std::map<std::string, std::vector<std::string>>;

// JSON's strings are TOML's too.
std::string TomlOf(const Keys& table, const Flags& ours) {
  std::string toml;
  for (const Flag& flag : ours) {
    const auto values = table.find(flag.key());
    if (values == table.end()) continue;
    const bool is_list = flag.repeats && !IsOfAPool(flag.key()) && values->second.size() > 1;
    const std::string value = is_list ? WriteJson(values->second) : WriteJson(values->second.back());
    toml += fmt::format("{} = {}\n", flag.key(), flag.value_name.empty() ? "true" : value);
  }
  return toml;
}

StatusOr<Json> ParseConfig(const std::string& text) try {
  const auto is_shallow = [](int depth, auto /*event*/, auto& /*value*/) { return depth < 8; };
  return Json::parse(text, is_shallow, true, /*ignore_comments=*/true);
} catch (const Json::parse_error& error) {
  const std::string before = text.substr(0, error.byte - 1);
  return Invalid("line {} is not JSON: look for a missing or extra comma or quote there",
                 std::ranges::count(before, '\n') + 1);
} catch (const Json::out_of_range&) {
  return Invalid("it has a number that is too large: put that in quotes");
}

// The top of the file, and each fallback. What `adit mine` would refuse is left out.
std::vector<Keys> TablesOf(const Translation& translation, std::vector<std::string>& left_out) {
  const Command mine = Mine();
  const Flags ours = FlagsOf(mine);
  const Flags checks = Joined(mine.flags);
  std::vector<Keys> tables(1);
  for (bool without_pool = false; const auto& [name, value] : translation.options) {
    const Flag* const flag = FlagNamed(ours, name);
    const std::string key = flag != nullptr ? flag->key() : name;
    if (without_pool && IsOfAPool(key)) continue;  // or its login would go to the pool before it
    const Status status = flag != nullptr ? Apply({{key, value.value_or("true"), key}}, checks)
                                          : Invalid("{}: it is not for mining", key);
    if (key == "url") without_pool = !status.ok();
    if (!status.ok()) {
      left_out.push_back(Reason(status));
      continue;
    }
    if (key == "url" && tables.front().contains(key)) tables.emplace_back();
    (key == "url" || IsOfAPool(key) ? tables.back() : tables.front())[key].push_back(value.value_or(""));
  }
  return tables;
}

}  // namespace

StatusOr<Imported> ImportConfig(const std::string& text) {
  ADIT_ASSIGN(const Json config, ParseConfig(text));
  const bool is_solidity =
      config.is_object() && std::ranges::any_of(config.get<Json::object_t>(),
                                                [](const auto& entry) { return IsSolidityMinerKey(entry.first); });
  const Command mine = Mine();
  const Flags ours = FlagsOf(mine);
  const Translation translation = is_solidity ? FromSolidityMiner(config) : FromCcminer(config, ours);
  if (!config.is_object() || translation.options.empty())
    return Invalid("it has no setting of ccminer or SoliditySHA3Miner");

  Imported imported{.left_out = translation.refused};
  const std::vector<Keys> tables = TablesOf(translation, imported.left_out);
  if (translation.command != "mine")
    imported.left_out.push_back(fmt::format("a setting that does not mine: use `adit {}`", translation.command));
  imported.left_out.insert(imported.left_out.end(), translation.passed_over.begin(), translation.passed_over.end());

  imported.toml = fmt::format("# For `adit mine -c FILE`, from the settings of {}.\n",
                              is_solidity ? "SoliditySHA3Miner" : "ccminer");
  for (std::string& note : imported.left_out) {
    note = WithoutKeys(Printable(note));
    imported.toml += fmt::format("# Left out: {}\n", note);
  }
  for (const auto& table : tables)
    imported.toml += (&table == tables.data() ? "\n" : "\n[[fallback]]\n") + TomlOf(table, ours);
  return imported;
}

}  // namespace adit::cli
