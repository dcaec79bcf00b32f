// Names that come from lists of text: generated code's, and the kernel's.

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "symbols/jit_map.hpp"
#include "symbols/kernel_symbols.hpp"

namespace nfr {
namespace {

TEST(JitNames, ANameHoldsOnlyWithinItsExtent) {
  JitNames names;
  names.append("1000 10 JS:*first file.js:1\n0x2000 0x8 second\n");
  EXPECT_EQ(names.find(0xfff), "");
  EXPECT_EQ(names.find(0x100f), "JS:*first file.js:1");
  EXPECT_EQ(names.find(0x1010), "");
  EXPECT_EQ(names.find(0x2000), "second");
}

TEST(JitNames, ALineCountsOnceItIsWhole) {
  JitNames names;
  names.append("1000 10 ha");
  EXPECT_EQ(names.find(0x1000), "");
  names.append("lves\n");
  EXPECT_EQ(names.find(0x1000), "halves");
}

TEST(JitNames, LaterCodeReplacesAllThatItOverlaps) {
  JitNames names;
  names.append("1000 10 a\n1010 10 b\n1020 10 c\n1008 10 new\n");
  EXPECT_EQ(names.find(0x1000), "");
  EXPECT_EQ(names.find(0x1010), "new");
  EXPECT_EQ(names.find(0x101f), "");
  EXPECT_EQ(names.find(0x1020), "c");
}

TEST(JitNames, AHugeListLosesItsOldestNamesAndSaysSo) {
  JitNames names;
  const std::string name(1000, 'n');
  for (int line = 1; line <= 40000; line++) names.append(fmt::format("{:x} 10 {}\n", 16 * line, name));
  EXPECT_EQ(names.find(16), "");
  EXPECT_EQ(names.find(Address{16} * 40000), name);
  EXPECT_TRUE(names.take_overflow());
}

TEST(JitNames, BadLinesCostOnlyThemselves) {
  JitNames names;
  names.append("junk\n\n1000 0 empty\n1000 10\nffffffffffffffff 10 wraps\n3000 10 " + std::string(9999, 'x') +
               "\n2000 10 \x1b[2Jgood\r\n");
  EXPECT_EQ(names.find(0x1000), "");
  EXPECT_LT(names.find(0x3000).size(), 1024U);
  EXPECT_TRUE(names.find(0x2000).ends_with("good"));
  EXPECT_EQ(names.find(0x2000).find('\x1b'), std::string_view::npos);
}

TEST(KernelSymbols, AFunctionReachesToTheNextSymbol) {
  const KernelSymbols symbols(
      "81000000 T first\n81000100 t __pfx_second\n81000110 t second.isra.0\n81000200 D data\n"
      "c0000000 t in_module\t[driver]\n");
  EXPECT_EQ(symbols.find(0x80ffffff), "");
  EXPECT_EQ(symbols.find(0x810000ff), "first");
  EXPECT_EQ(symbols.find(0x81000110), "second");
  EXPECT_EQ(symbols.find(0x81000208), "");
  EXPECT_EQ(symbols.find(0xc0000010), "in_module");
  EXPECT_EQ(symbols.find(0xd0000000), "");
}

TEST(KernelSymbols, HiddenAddressesNameNothing) {
  EXPECT_EQ(KernelSymbols("00000000 T first\n00000000 T second\n").find(0x10), "");
}

}  // namespace
}  // namespace nfr
