#include "common/text.h"

#include <gtest/gtest.h>

namespace adit {
namespace {

TEST(Printable, KeepsGoodText) { EXPECT_EQ(Printable("rig ~1 é € 😀"), "rig ~1 é € 😀"); }

TEST(Printable, ReplacesControlCharacters) {
  EXPECT_EQ(Printable(std::string_view("a\0\n\x1b[2J\x7f", 8)), "a???[2J?");
  EXPECT_EQ(Printable("\xc2\x9b"), "??");  // a terminal takes U+009B for an escape
}

TEST(Printable, ReplacesBrokenUtf8) {
  EXPECT_EQ(Printable("\x80"), "?");
  EXPECT_EQ(Printable("\xe2\x82"), "??");            // cut short
  EXPECT_EQ(Printable("\xe2xy"), "?xy");             // not continued
  EXPECT_EQ(Printable("\xe0\x80\xaf"), "???");       // longer than it need be
  EXPECT_EQ(Printable("\xed\xa0\x80"), "???");       // a surrogate
  EXPECT_EQ(Printable("\xf4\x90\x80\x80"), "????");  // past U+10FFFF
}

TEST(Printable, CutsBetweenCharacters) {
  EXPECT_EQ(Printable("ab€", 5), "ab€");
  EXPECT_EQ(Printable("ab€", 4), "ab...");
}

TEST(WithoutKeys, HidesWhatIsAsLongAsAPrivateKeyButNoAddress) {
  const std::string address = "'0x" + std::string(40, 'a') + "' is wrong";
  EXPECT_EQ(WithoutKeys(address), address);
  EXPECT_EQ(WithoutKeys("'0x" + std::string(64, 'a') + " ' is wrong"), "'(hidden) ' is wrong");
}

}  // namespace
}  // namespace adit
