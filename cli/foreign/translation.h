// What another miner's flags or settings come to in ours.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace adit::cli {

struct Translation {
  struct Option {
    std::string flag;  // with its dashes
    std::optional<std::string> value;
  };

  std::string command = "mine";
  std::vector<Option> options;
  // Each of these names a flag of the other miner and gives a reason, but no value, which may be a secret.
  std::vector<std::string> passed_over;  // it mines as well without them
  std::vector<std::string> refused;      // the operator counts on these, and must see to them first

  // These wait for the other flags.
  std::string implied_algorithm;
  std::vector<std::string> dialects;  // this and the next are parts of a URL's scheme, by pool
  std::vector<std::string> transports;
};

}  // namespace adit::cli
