#include "coordinator/upstream/stratum/difficulty.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <openssl/bn.h>

#include <algorithm>
#include <memory>
#include <string>

namespace adit::stratum {
namespace {

constexpr int kMaxDigits = 400;  // of the number and its exponent alike: more than a double has

using Number = std::unique_ptr<BIGNUM, decltype(&BN_free)>;

Number TimesPowerOfTen(const std::string& digits, int exponent) {
  BIGNUM* number = nullptr;
  BN_dec2bn(&number, (digits + std::string(std::max(exponent, 0), '0')).c_str());
  return {number, BN_free};
}

Uint256 EasiestTarget() { return Uint256(0xffff) << 208; }

}  // namespace

std::optional<Uint256> TargetOfDifficulty(std::string_view difficulty) {
  using Halves = std::pair<std::string, std::string>;
  const auto [mantissa, exponent_text] =
      Halves(absl::StrSplit(std::string(difficulty), absl::MaxSplits(absl::ByAnyChar("eE"), 1)));
  const auto [whole, fraction] = Halves(absl::StrSplit(mantissa, absl::MaxSplits('.', 1)));
  const std::string digits = whole + fraction;
  int exponent = 0;
  if (mantissa.size() < difficulty.size() && !absl::SimpleAtoi(exponent_text, &exponent)) return std::nullopt;
  if (digits.size() > kMaxDigits || exponent < -kMaxDigits || exponent > kMaxDigits ||
      !std::ranges::all_of(digits, absl::ascii_isdigit) || digits.find_first_not_of('0') == std::string::npos) {
    return std::nullopt;
  }
  exponent -= static_cast<int>(fraction.size());

  const Number target = TimesPowerOfTen(EasiestTarget().ToDecimal(), -exponent);
  const std::unique_ptr<BN_CTX, decltype(&BN_CTX_free)> scratch(BN_CTX_new(), BN_CTX_free);
  BN_div(target.get(), nullptr, target.get(), TimesPowerOfTen(digits, exponent).get(), scratch.get());
  std::array<std::uint8_t, 32> bytes{};
  return BN_bn2binpad(target.get(), bytes.data(), bytes.size()) < 0 ? Uint256::Max() : Uint256::FromBigEndian(bytes);
}

double DifficultyOfTarget(const Uint256& target) {
  return EasiestTarget().ToDouble() / std::max(target.ToDouble(), 1.0);
}

}  // namespace adit::stratum
