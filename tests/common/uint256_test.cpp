#include "common/uint256.h"

#include <openssl/bn.h>

#include <memory>
#include <random>

#include "tests/support/expect.h"

namespace adit {
namespace {

using BigNumber = std::unique_ptr<BIGNUM, decltype(&BN_free)>;

BigNumber Big(const Uint256& value = {}) { return {BN_bin2bn(value.ToBigEndian().data(), 32, nullptr), BN_free}; }

std::string Low256Hex(const BigNumber& big) {
  BN_mask_bits(big.get(), 256);
  Bytes bytes(32);
  BN_bn2binpad(big.get(), bytes.data(), 32);
  return ToHex(bytes);
}

std::string Decimal(const BigNumber& big) {
  char* digits = BN_bn2dec(big.get());
  std::string text = digits;
  OPENSSL_free(digits);
  return text;
}

// Of every length, with long runs of zeros and ones, where carries and borrows go wrong.
std::vector<Uint256> Samples() {
  std::mt19937_64 random(256);
  std::vector<Uint256> samples = {Uint256(), Uint256(1), Uint256::Max(), Uint256::PowerOfTwo(255)};
  for (std::size_t i = 0; i < 64; ++i) {
    Bytes bytes(32);
    for (std::size_t at = i % 32; at < 32; ++at) {
      bytes[at] = static_cast<std::uint8_t>(i < 32 || random() % 8 == 0 ? random() : 0 - (at / 8 + i) % 2);
    }
    samples.push_back(Uint256::FromBigEndian(bytes));
  }
  return samples;
}

TEST(Uint256, ComparesAndDividesAsOpenSslDoes) {
  const std::unique_ptr<BN_CTX, decltype(&BN_CTX_free)> context(BN_CTX_new(), BN_CTX_free);
  const std::vector<Uint256> samples = Samples();
  for (const Uint256& a : samples) {
    for (const Uint256& b : samples) {
      ASSERT_EQ(a <=> b, BN_cmp(Big(a).get(), Big(b).get()) <=> 0) << a.ToHex() << " " << b.ToHex();
      if (b == Uint256()) continue;
      const BigNumber quotient = Big();
      BN_div(quotient.get(), nullptr, Big(a).get(), Big(b).get(), context.get());
      ASSERT_EQ((a / b).ToHex(), Low256Hex(quotient)) << a.ToHex() << " / " << b.ToHex();
    }
    EXPECT_EQ(a / Uint256(), Uint256::Max());
  }
}

TEST(Uint256, ShiftsAsOpenSslDoes) {
  for (const Uint256& value : Samples()) {
    for (int bits = 0; bits <= 260; ++bits) {
      const BigNumber shifted = Big();
      BN_lshift(shifted.get(), Big(value).get(), bits);
      ASSERT_EQ((value << bits).ToHex(), Low256Hex(shifted)) << value.ToHex() << " << " << bits;
      BN_rshift(shifted.get(), Big(value).get(), bits);
      ASSERT_EQ((value >> bits).ToHex(), Low256Hex(shifted)) << value.ToHex() << " >> " << bits;
    }
  }
}

TEST(Uint256, WritesAndReadsDecimalAsOpenSslDoes) {
  for (const Uint256& value : Samples()) {
    const std::string decimal = Decimal(Big(value));
    EXPECT_EQ(value.ToDecimal(), decimal);
    EXPECT_EQ(Uint256::Parse(decimal), value);
    EXPECT_EQ(Uint256::Parse("0x" + value.ToHex()), value);
    EXPECT_DOUBLE_EQ(value.ToDouble(), std::stod(decimal));
  }
}

TEST(Uint256, ParsesTheFormsThatPoolsSend) {
  const auto parse = [](std::string_view text) { return Must(Uint256::Parse(text)).ToDecimal(); };
  EXPECT_EQ(parse("0xF"), "15");
  EXPECT_EQ(parse("007"), "7");
  EXPECT_EQ(parse("1.99"), "1");
  EXPECT_EQ(parse("1234e-2"), "12");
  EXPECT_EQ(parse("5e-2000000000"), "0");
  EXPECT_EQ(parse("1.5E+70"), "15" + std::string(69, '0'));
}

TEST(Uint256, RefusesAllElse) {
  for (const char* text : {"", "0x", "0xg", "0x0x1", "-1", "+1", " 1", "1 ", ".", "1.2.3", "1e", "e5", "1e78", "ff",
                           "1e2000000000", "1e99999999999", "NaN"}) {
    EXPECT_EQ(Uint256::Parse(text), std::nullopt) << text;
  }
  const BigNumber too_large = Big(Uint256::Max());
  BN_add_word(too_large.get(), 1);
  EXPECT_EQ(Uint256::Parse(Decimal(too_large)), std::nullopt);
  EXPECT_EQ(Uint256::Parse("0x1" + std::string(64, '0')), std::nullopt);
}

TEST(Uint256, PutsFewerBytesAtTheTop) {
  const Uint256 value = Uint256::FromBigEndian(Bytes{0x12, 0x34});
  EXPECT_EQ(value.top64(), 0x1234ULL << 48);
  EXPECT_EQ(value, Uint256(0x1234) << 240);
}

TEST(Uint256, GivesTheHashesThatATargetTakes) {
  EXPECT_DOUBLE_EQ(ExpectedHashes(Uint256::Max()), 1);
  EXPECT_DOUBLE_EQ(ExpectedHashes(Uint256::PowerOfTwo(234)), 1 << 22);
  EXPECT_DOUBLE_EQ(ExpectedHashes(Uint256()), 0x1p256);
}

}  // namespace
}  // namespace adit
