// Reading JSON that a stranger wrote. Nothing here throws, whatever its shape.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "common/bytes.h"
#include "common/status.h"
#include "common/uint256.h"

namespace adit {

using Json = nlohmann::json;

inline constexpr std::size_t kMaxJsonDepth = 32;
inline constexpr std::size_t kMaxJsonValues = 2'000'000;  // a full block template has about 150,000

// A number that no 64-bit integer holds becomes a string of its own digits, so that none passes through a double.
StatusOr<Json> ParseJson(std::string_view text);

// On one line. Broken UTF-8 is replaced.
std::string WriteJson(const Json& value);

// Null where there is no such thing.
const Json& Field(const Json& object, const char* key);
const Json& Element(const Json& array, std::size_t index);

// A string as it is, anything else as JSON.
std::string TextOf(const Json& value);
// A number, a decimal string or a "0x" string; rounded down.
std::optional<Uint256> NumberIn(const Json& value);
// A string of hex digits, with or without "0x".
std::optional<Bytes> HexIn(const Json& value);

template <std::size_t Size>
std::optional<std::array<std::uint8_t, Size>> BytesIn(const Json& value) {
  const std::optional<Bytes> bytes = HexIn(value);
  if (!bytes || bytes->size() != Size) return std::nullopt;
  std::array<std::uint8_t, Size> fixed{};
  std::ranges::copy(*bytes, fixed.begin());
  return fixed;
}

// Blames a server for a value.
Status Malformed(std::string_view what, const Json& value);

// What one of the readers above gives, or else Malformed.
template <class T>
StatusOr<T> Need(std::optional<T> (*read)(const Json&), const Json& value, std::string_view what) {
  std::optional<T> result = read(value);
  if (!result) return Malformed(what, value);
  return *std::move(result);
}

}  // namespace adit
