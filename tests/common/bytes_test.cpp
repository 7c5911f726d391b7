#include "common/bytes.h"

#include "tests/support/expect.h"

namespace adit {
namespace {

TEST(Hex, IsWrittenInLowerCaseAndReadInEither) {
  const Bytes bytes = {0x00, 0x0f, 0xab, 0xff};
  EXPECT_EQ(ToHex(bytes), "000fabff");
  for (const char* text : {"000fabff", "0x000FaBfF", "0X000fabff"}) EXPECT_EQ(FromHex(text), bytes) << text;
  EXPECT_EQ(FromHex("0x"), Bytes());
}

TEST(Hex, RefusesAllElse) {
  for (const char* text : {"0", "0xabc", "zz", " 00 ", "0x0x00", "-1", "\xc3\xa9"}) {
    EXPECT_EQ(FromHex(text), std::nullopt) << text;
  }
}

TEST(Words, AreStoredAndLoadedInEitherOrder) {
  Bytes bytes(14, 0xee);
  Store<std::uint32_t>(std::endian::little, 0xf1020304, bytes, 1);
  Store<std::uint64_t>(std::endian::big, 0xf102030405060708, bytes, 5);
  EXPECT_EQ(ToHex(bytes), "ee040302f1f102030405060708ee");
  EXPECT_EQ(Load<std::uint32_t>(std::endian::big, bytes, 1), 0x040302f1);
  EXPECT_EQ(Load<std::uint64_t>(std::endian::little, bytes, 5), 0x08070605040302f1);
}

}  // namespace
}  // namespace adit
