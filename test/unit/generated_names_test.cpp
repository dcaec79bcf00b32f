// Names that come from lists of text: generated code's, and the kernel's.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "symbols/jit_dump.hpp"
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

class JitDump : public testing::Test {
 protected:
  JitDump() { put<uint32_t>({0x4a695444, 1, 40, 62, 0, 7, 0, 0, 0, 0}); }

  template <typename Number>
  void put(std::initializer_list<Number> numbers) {
    for (const Number number : numbers) file_.append(reinterpret_cast<const char*>(&number), sizeof number);
  }
  void load(uint64_t time, uint64_t address, const std::string& name, uint32_t code_size = 16) {
    put<uint32_t>({0, static_cast<uint32_t>(56 + name.size() + 1 + code_size)});
    put<uint64_t>({time, 0, address, address, code_size, 0});
    (file_ += name).append(1 + code_size, '\0');
  }
  bool read(size_t written = SIZE_MAX) {
    const std::string_view part = std::string_view(file_).substr(0, written);
    return reader_.read_on(
        [&](uint64_t offset, size_t size) {
          return std::string(part.substr(std::min<uint64_t>(offset, part.size()), size));
        },
        names_);
  }

  std::string file_;
  JitDumpReader reader_;
  JitNames names_;
};

TEST_F(JitDump, ANameCountsOnceItIsWholeAndCodeIsSteppedOver) {
  load(1, 0x1000, "large", 1 << 20);
  load(2, 0x400000, "small");
  EXPECT_TRUE(read(40 + 56 + 3));
  EXPECT_EQ(names_.find(0x1000), "");
  EXPECT_TRUE(read(40 + 56 + 6));
  EXPECT_EQ(names_.find(0x1000), "large");
  EXPECT_TRUE(read());
  EXPECT_EQ(names_.find(0x40000f), "small");
}

TEST_F(JitDump, AnEarlierSampleDoesNotGetTheNameOfLaterCode) {
  load(10, 0x1000, "old");
  load(20, 0x1000, "new");
  read();
  EXPECT_EQ(names_.find(0x1000, 15), "");
  EXPECT_EQ(names_.find(0x1000, 25), "new");
}

TEST_F(JitDump, MovedCodeKeepsItsNameAndOtherRecordsAreSkipped) {
  load(1, 0x1000, "moved");
  put<uint32_t>({2, 24, 0, 0, 0, 0});
  put<uint32_t>({1, 64});
  put<uint64_t>({2, 0, 0x2000, 0x1000, 0x2000, 16, 0});
  EXPECT_TRUE(read());
  EXPECT_EQ(names_.find(0x200f), "moved");
}

TEST_F(JitDump, AHugeFileIsReadInSeveralGoes) {
  for (uint64_t index = 0; index < 300; index++) load(1, index << 20, std::to_string(index), 1 << 16);
  EXPECT_FALSE(read());
  EXPECT_TRUE(read());
  EXPECT_EQ(names_.find(299 << 20), "299");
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
