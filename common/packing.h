// Values as bytes, back to back: integers little-endian, arrays as they are, and a vector after its 32-bit length.
#pragma once

#include <array>
#include <cstdint>
#include <type_traits>
#include <vector>

#include "common/bytes.h"

namespace adit {

// Ranges of bytes, one after another.
template <class... Parts>
Bytes Joined(const Parts&... parts) {
  Bytes joined;
  joined.reserve((std::size(parts) + ...));
  (joined.insert(joined.end(), std::begin(parts), std::end(parts)), ...);
  return joined;
}

template <std::unsigned_integral Word>
constexpr std::array<std::uint8_t, sizeof(Word)> BytesOf(std::endian order, Word word) {
  std::array<std::uint8_t, sizeof(Word)> bytes{};
  Store(order, word, bytes, 0);
  return bytes;
}

struct Packer {
  void operator()(const auto&... values) { (Pack(values), ...); }

  Bytes bytes;

 private:
  template <class T>
  void Pack(const T& value) {
    if constexpr (std::is_scalar_v<T>) {
      for (const std::uint8_t byte : BytesOf(std::endian::little, static_cast<std::make_unsigned_t<T>>(value))) {
        bytes.push_back(byte);
      }
    } else {
      if constexpr (requires { value.capacity(); }) Pack(static_cast<std::uint32_t>(value.size()));
      for (const auto& element : value) Pack(element);
    }
  }
};

class Unpacker {
 public:
  explicit Unpacker(ByteView bytes) : rest_(bytes) {}

  void operator()(auto&... values) { (Unpack(values), ...); }
  bool fitted() const { return !ran_short_ && rest_.empty(); }  // the values took all the bytes, and no more

 private:
  template <class T>
  void Unpack(T& value) {
    if constexpr (std::is_scalar_v<T>) {
      ran_short_ |= rest_.size() < sizeof(T);
      if (ran_short_) return;
      value = static_cast<T>(Load<std::make_unsigned_t<T>>(std::endian::little, rest_, 0));
      rest_ = rest_.subspan(sizeof(T));
    } else {
      if constexpr (requires { value.capacity(); }) {
        std::uint32_t size = 0;
        Unpack(size);
        ran_short_ |= size > rest_.size() / sizeof(value.front());
        value.resize(ran_short_ ? 0 : size);
      }
      for (auto& element : value) Unpack(element);
    }
  }

  ByteView rest_;
  bool ran_short_ = false;
};

}  // namespace adit
