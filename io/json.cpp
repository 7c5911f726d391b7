#include "io/json.h"

#include <vector>

#include "common/text.h"

namespace adit {
namespace {

const Json kNull;

// The library's own builder shows neither the digits of a number nor, in time, the depth.
class Builder final : public nlohmann::json_sax<Json> {
 public:
  explicit Builder(Json& root) : next_(&root) {}

  bool too_deep() const { return open_.size() > kMaxJsonDepth; }

  bool null() override { return Add(nullptr); }
  bool boolean(bool value) override { return Add(value); }
  bool number_integer(std::int64_t value) override { return Add(value); }
  bool number_unsigned(std::uint64_t value) override { return Add(value); }
  bool number_float(double /*rounded*/, const std::string& digits) override { return Add(digits); }
  bool string(std::string& value) override { return Add(std::move(value)); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return Open(Json::object()); }
  bool start_array(std::size_t /*size*/) override { return Open(Json::array()); }
  bool end_object() override { return Close(); }
  bool end_array() override { return Close(); }
  bool parse_error(std::size_t /*at*/, const std::string& /*token*/, const Json::exception& /*why*/) override {
    return false;
  }
  bool key(std::string& name) override {
    next_ = &(*open_.back())[name];
    return true;
  }

 private:
  bool Add(Json value) {
    if (!open_.empty() && open_.back()->is_array()) next_ = &open_.back()->emplace_back();
    *next_ = std::move(value);
    return true;
  }
  bool Open(Json empty) {
    Add(std::move(empty));
    open_.push_back(next_);
    return !too_deep();
  }
  bool Close() {
    open_.pop_back();
    return true;
  }

  Json* next_;  // where the next value goes
  std::vector<Json*> open_;
};

}  // namespace

StatusOr<Json> ParseJson(std::string_view text) {
  Json root;
  Builder builder(root);
  if (Json::sax_parse(text, &builder)) return StatusOr<Json>(absl::in_place, std::move(root));
  if (builder.too_deep()) return Failure("it sent JSON nested over {} deep", kMaxJsonDepth);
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
