#include "common/text.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>
#include <bit>

namespace adit {
namespace {

// The length of the printable UTF-8 character that `text` begins with, or 0.
std::size_t PrintableLength(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) return lead >= 0x20 && lead != 0x7f ? 1 : 0;
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length < 2 || length > std::min<std::size_t>(text.size(), 4)) return 0;
  char32_t code = lead & (0x7fU >> length);
  for (const char next : text.substr(1, length - 1)) {
    if ((next & 0xc0) != 0x80) return 0;
    code = code << 6 | (next & 0x3f);
  }
  constexpr std::array<char32_t, 3> kLowest = {0xa0, 0x800, 0x10000};  // U+0080 to U+009F are controls too
  const bool surrogate = code >= 0xd800 && code <= 0xdfff;
  const bool breaks_or_turns_the_line = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  return code >= kLowest[length - 2] && code <= 0x10ffff && !surrogate && !breaks_or_turns_the_line ? length : 0;
}

}  // namespace

std::string Printable(std::string_view text, std::size_t max_bytes) {
  std::string result;
  while (!text.empty()) {
    const std::size_t length = PrintableLength(text);
    const std::string_view character = length > 0 ? text.substr(0, length) : "?";
    if (result.size() + character.size() > max_bytes) return result + "...";
    result += character;
    text.remove_prefix(character.size());
  }
  return result;
}

std::string WithoutKeys(std::string_view text) {
  constexpr std::size_t kShortestKey = 50;
  std::string shown;
  while (!text.empty()) {
    const std::size_t run =
        std::max<std::size_t>(std::ranges::find_if_not(text, absl::ascii_isalnum) - text.begin(), 1);
    shown += run < kShortestKey ? text.substr(0, run) : "(hidden)";
    text.remove_prefix(run);
  }
  return shown;
}

}  // namespace adit
