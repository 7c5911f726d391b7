#pragma once

#include <string>
#include <string_view>

namespace adit {

// Text from outside, made fit for a log line, a terminal and a protobuf string: control characters and broken UTF-8
// become '?', and whatever lies past `max_bytes` becomes "...".
std::string Printable(std::string_view text, std::size_t max_bytes = 300);

// For echoing what an operator typed: hides each run of 50 letters and digits or more, which may be a private key.
std::string WithoutKeys(std::string_view text);

}  // namespace adit
