#include "kernels/erc918/job_template.h"

#include <algorithm>
#include <utility>

namespace adit::erc918 {
namespace {

class Template final : public JobTemplate {
 public:
  Template(Bytes input, Layout layout) : first_{std::move(input), static_cast<std::size_t>(layout)} {}

  const Algorithm& algorithm() const override { return Definition(); }
  std::uint64_t variant_count() const override { return std::uint64_t{1} << 32; }

  Header HeaderFor(std::uint64_t variant) const override {
    constexpr std::size_t kAt = kInputSize - 4;
    Header header = first_;
    const auto fixed = Load<std::uint32_t>(std::endian::big, header.bytes, kAt);
    Store(std::endian::big, fixed ^ static_cast<std::uint32_t>(variant), header.bytes, kAt);
    return header;
  }

  // The input, then the layout as one byte.
  Bytes Encode() const override {
    Bytes encoded = first_.bytes;
    encoded.push_back(static_cast<std::uint8_t>(first_.nonce_offset));
    return encoded;
  }

 private:
  Header first_;
};

}  // namespace

Bytes MakeInput(const Word& challenge, const Account& address, const Word& nonce) {
  Bytes input(kInputSize);
  std::ranges::copy(challenge, input.begin());
  std::ranges::copy(address, input.begin() + kAddressOffset);
  std::ranges::copy(nonce, input.begin() + kNonceOffset);
  return input;
}

std::shared_ptr<const JobTemplate> MakeTemplate(Bytes input, Layout layout) {
  return std::make_shared<Template>(std::move(input), layout);
}

StatusOr<std::shared_ptr<const JobTemplate>> DecodeTemplate(ByteView encoded) {
  if (encoded.size() != kInputSize + 1) return Invalid("an erc918 template of {} bytes, not 85", encoded.size());
  const auto layout = static_cast<Layout>(encoded.back());
  if (layout != Layout::kStandard && layout != Layout::kKing) return Invalid("an erc918 template of unknown layout");
  return MakeTemplate(Bytes(encoded.begin(), encoded.end() - 1), layout);
}

}  // namespace adit::erc918
