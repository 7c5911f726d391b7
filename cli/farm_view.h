// The farm's state, for people.
#pragma once

#include <string>

#include "adit/v1/control.pb.h"

namespace adit::cli {

std::string FarmSummary(const v1::FarmStatus& farm);  // one line, without its end
std::string FarmTable(const v1::FarmStatus& farm);

// Takes the place of the last view on a terminal, and follows it in a file or a pipe.
void ShowLive(const std::string& view);
bool OutputIsTerminal();

}  // namespace adit::cli
