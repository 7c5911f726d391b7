#include "common/bytes.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>

#include <algorithm>

namespace adit {

std::string ToHex(ByteView bytes) { return absl::BytesToHexString(std::string(bytes.begin(), bytes.end())); }

std::optional<Bytes> FromHex(std::string_view text) {
  text = WithoutHexPrefix(text);
  if (text.size() % 2 != 0 || !std::ranges::all_of(text, absl::ascii_isxdigit)) return std::nullopt;
  const std::string raw = absl::HexStringToBytes({text.data(), text.size()});
  return Bytes(raw.begin(), raw.end());
}

std::string_view WithoutHexPrefix(std::string_view text) {
  return text.starts_with("0x") || text.starts_with("0X") ? text.substr(2) : text;
}

}  // namespace adit
