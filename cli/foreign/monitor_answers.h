#pragma once

#include <string>
#include <string_view>

#include "adit/v1/control.pb.h"

namespace adit::cli {

// Shows the farm as one rig: to "summary" and "threads" as ccminer does, and to HTTP's GET as SoliditySHA3Miner does.
std::string AnswerMonitor(std::string_view question, const v1::FarmStatus& farm, double unix_time);

}  // namespace adit::cli
