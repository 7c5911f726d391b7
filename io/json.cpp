#include "io/json.h"

#include <absl/strings/numbers.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>

#include <vector>

#include "common/text.h"

namespace adit {
namespace {

const Json kNull;

// RapidJSON reads a block template three times as fast as nlohmann's parser, and shows the digits of each number.
class Builder : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Builder> {
 public:
  explicit Builder(Json& root) : next_(&root) {}

  bool too_deep() const { return open_.size() > kMaxJsonDepth; }
  bool too_long() const { return values_ > kMaxJsonValues; }

  bool Null() { return Add(nullptr); }
  bool Bool(bool value) { return Add(value); }
  bool RawNumber(const char* digits, std::size_t size, bool /*copy*/) {
    if (std::uint64_t whole = 0; absl::SimpleAtoi({digits, size}, &whole)) return Add(whole);
    if (std::int64_t negative = 0; absl::SimpleAtoi({digits, size}, &negative)) return Add(negative);
    return Add(std::string(digits, size));
  }
  bool String(const char* text, std::size_t size, bool /*copy*/) { return Add(std::string(text, size)); }
  bool StartObject() { return Open(Json::object()); }
  bool StartArray() { return Open(Json::array()); }
  bool EndObject(std::size_t /*size*/) { return Close(); }
  bool EndArray(std::size_t /*size*/) { return Close(); }
  bool Key(const char* name, std::size_t size, bool /*copy*/) {
    next_ = &(*open_.back())[std::string(name, size)];
    return true;
  }

 private:
  bool Add(Json value) {
    if (!open_.empty() && open_.back()->is_array()) next_ = &open_.back()->emplace_back();
    *next_ = std::move(value);
    ++values_;
    return !too_long();
  }
  bool Open(Json empty) {
    Add(std::move(empty));
    open_.push_back(next_);
    return !too_deep() && !too_long();
  }
  bool Close() {
    open_.pop_back();
    return true;
  }

  Json* next_;  // where the next value goes
  std::vector<Json*> open_;
  std::size_t values_ = 0;
};

}  // namespace

StatusOr<Json> ParseJson(std::string_view text) {
  Json root;
  Builder builder(root);
  rapidjson::MemoryStream bytes(text.data(), text.size());
  rapidjson::EncodedInputStream<rapidjson::UTF8<>, rapidjson::MemoryStream> stream(bytes);
  if (!rapidjson::Reader().Parse<rapidjson::kParseNumbersAsStringsFlag>(stream, builder).IsError()) {
    return StatusOr<Json>(absl::in_place, std::move(root));
  }
  if (builder.too_deep()) return Failure("it sent JSON nested over {} deep", kMaxJsonDepth);
  if (builder.too_long()) return Failure("it sent JSON of over {} values", kMaxJsonValues);
  return Failure("it sent something that is not JSON: '{}'", Printable(text, 60));
}

std::string WriteJson(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); }

const Json& Field(const Json& object, const char* key) {
  const auto found = object.find(key);
  return found == object.end() ? kNull : *found;
}

const Json& Element(const Json& array, std::size_t index) {
  return array.is_array() && index < array.size() ? array[index] : kNull;
}

std::string TextOf(const Json& value) { return value.is_string() ? value.get<std::string>() : WriteJson(value); }

std::optional<Uint256> NumberIn(const Json& value) { return Uint256::Parse(TextOf(value)); }

std::optional<Bytes> HexIn(const Json& value) {
  return value.is_string() ? FromHex(value.get_ref<const std::string&>()) : std::nullopt;
}

Status Malformed(std::string_view what, const Json& value) {
  return Failure("it sent '{}' as its {}", Printable(TextOf(value), 100), what);
}

}  // namespace adit
