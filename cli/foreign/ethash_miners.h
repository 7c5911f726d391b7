// T-Rex, lolMiner and ethminer.
#pragma once

#include <string>
#include <vector>

#include "cli/foreign/table.h"

namespace adit::cli {

Table TRexFlags();
Table LolMinerFlags();
Table EthminerFlags();

// Some of their flags mean something else to Adit or to ccminer. These are the ones of the miner, if any, that this
// command line was written for.
Table ClashingFlagsOf(const std::vector<std::string>& arguments);

// For flags that depend on each other, once all are read.
void FinishEthashMiners(Translation& translation);

}  // namespace adit::cli
