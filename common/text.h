#pragma once

#include <string>
#include <string_view>

namespace adit {

// Text from outside, made fit for a log line, a terminal and a protobuf string: control characters and broken UTF-8
// become '?', and whatever lies past `max_bytes` becomes "...".
std::string Printable(std::string_view text, std::size_t max_bytes = 300);

}  // namespace adit
