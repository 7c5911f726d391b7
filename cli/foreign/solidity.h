#pragma once

#include <map>
#include <string>

#include "cli/foreign/translation.h"

namespace adit::cli {

bool IsSolidityMinerKey(const std::string& name);

// Takes the names of SoliditySHA3Miner's command line, and those of its file.
void TranslateSolidityMiner(std::map<std::string, std::string> values, Translation& into);

}  // namespace adit::cli
