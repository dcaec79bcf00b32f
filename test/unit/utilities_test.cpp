#include <gmock/gmock.h>

#include "utilities/text.hpp"
#include "utilities/units.hpp"
#include "utilities/varint.hpp"

namespace nfr {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using namespace std::string_view_literals;

template <typename T>
std::string refusal(const Result<T>& result) {
  return result ? "accepted" : result.error().message;
}

TEST(Units, DurationsAndSizesAreParsed) {
  EXPECT_EQ(parse_duration("10ms").value_or(-1), 10 * kMillisecond);
  EXPECT_EQ(parse_duration(" 1.5 S ").value_or(-1), 1500 * kMillisecond);
  EXPECT_EQ(parse_duration("2m").value_or(-1), 2 * kMinute);
  EXPECT_EQ(parse_duration("0").value_or(-1), 0);
  EXPECT_EQ(parse_size("4096").value_or(0), 4096U);
  EXPECT_EQ(parse_size("20MB").value_or(0), 20 * kMegabyte);
  EXPECT_TRUE(parse_boolean("True").value_or(false));
}

TEST(Units, RefusalsNameTheCause) {
  EXPECT_THAT(refusal(parse_duration("10")), HasSubstr("no unit"));
  EXPECT_THAT(refusal(parse_duration("10mss")), HasSubstr("did you mean 'ms'"));
  EXPECT_THAT(refusal(parse_duration("999999d")), HasSubstr("too large"));
  for (const char* text : {"", "-1s", "1.2.3s", "nan"})
    EXPECT_THAT(refusal(parse_duration(text)), HasSubstr("begin with a number")) << text;
  EXPECT_THAT(refusal(parse_size("1parsec")), HasSubstr("unknown unit"));
  EXPECT_THAT(refusal(parse_boolean("yes")), HasSubstr("neither"));
}

TEST(Units, ExactDurationsComeBack) {
  for (const Nanos duration : {Nanos{0}, Nanos{1}, 1500 * kMicrosecond, 90 * kSecond, kHour, 3 * kDay})
    EXPECT_EQ(parse_duration(exact_duration(duration)).value_or(-1), duration);
  EXPECT_EQ(exact_duration(120 * kSecond), "2 m");
}

TEST(Units, QuantitiesAreRoundedForReading) {
  EXPECT_EQ(format_duration(1250 * kMillisecond), "1.25 s");
  EXPECT_EQ(format_size(1536), "1.5 kB");
  EXPECT_EQ(format_size(1), "1 byte");
  EXPECT_EQ(format_count(999), "999");
  EXPECT_EQ(count_of(1234567, "process"), "1,234,567 processes");
}

TEST(Text, IsSplitAndTrimmed) {
  EXPECT_THAT(split(",a, b,,", ", "), ElementsAre("a", "b"));
  EXPECT_EQ(trim(" \ta b\n"), "a b");
  EXPECT_EQ(trim("  "), "");
  EXPECT_EQ(base_name("/lib/libc.so"), "libc.so");
  EXPECT_EQ(to_hex(as_bytes("\x01\xfe")), "01fe");
  EXPECT_EQ(parse_number<int>("12x"), std::nullopt);
  EXPECT_EQ(parse_number<uint8_t>("256"), std::nullopt);
}

TEST(Text, PrintableLeavesNoEscapeAndNoBadUtf8) {
  EXPECT_EQ(printable("caf\u00e9 \U0001f600"), "caf\u00e9 \U0001f600");
  EXPECT_EQ(printable("\x1b[2J\n"), "?[2J?");
  // A C1 control, an overlong form, a surrogate, and a character cut short.
  EXPECT_EQ(printable("\xc2\x9b|\xc0\xaf|\xed\xa0\x80|\xe2\x82"), "?|?\?|?|?");
}

TEST(Text, WordsAreQuotedForTheShell) {
  const std::string words[] = {"ls", "-l", "", "a b", "it's", "$HOME"};
  EXPECT_EQ(shell_quote(words), R"(ls -l '' 'a b' 'it'\''s' '$HOME')");
}

TEST(Text, AKeyMatchesOnlyAWholeFirstWord) {
  constexpr std::string_view kText = "SwapTotal: 1 kB\nTotally: 2\nTotal:\t3 kB\n";
  EXPECT_EQ(value_of_line(kText, "Total"), "3 kB");
  EXPECT_EQ(number_of_line(kText, "Total"), 3);
  EXPECT_EQ(value_of_line(kText, "Swap"), std::nullopt);
}

TEST(Varint, EveryWidthComesBack) {
  for (int bits = 0; bits < 64; bits++) {
    for (const uint64_t value : {uint64_t{1} << bits, ~uint64_t{0} >> bits}) {
      std::string bytes;
      put_varint(bytes, value);
      EXPECT_EQ(bytes.size(), varint_size(value));
      ByteReader in(as_bytes(bytes));
      EXPECT_EQ(read_varint(in), value);
      EXPECT_TRUE(in.ok() && in.at_end());
    }
  }
}

TEST(Varint, TheNinthByteCarriesEightBits) {
  std::string bytes;
  put_varint(bytes, 300);
  put_varint(bytes, ~uint64_t{0});
  EXPECT_EQ(bytes, "\xac\x02" + std::string(9, '\xff'));
}

TEST(Varint, Leb128HasSignsAndAnEnd) {
  ByteReader in(as_bytes("\xe5\x8e\x26\xc0\xbb\x78\x80"));
  EXPECT_EQ(read_uleb128(in), 624485U);
  EXPECT_EQ(read_sleb128(in), -123456);
  EXPECT_TRUE(in.ok());
  read_uleb128(in);
  EXPECT_FALSE(in.ok());
}

TEST(Bytes, NothingIsReadPastTheEnd) {
  const ByteSpan bytes = as_bytes("ab\0cd"sv);
  EXPECT_TRUE(slice(bytes, 2, ~uint64_t{0}).empty());
  ByteReader in(bytes);
  EXPECT_EQ(in.c_string(), "ab");
  EXPECT_EQ(in.native<uint32_t>(), 0U);
  EXPECT_EQ(in.byte(), 0);
  EXPECT_FALSE(in.ok());
}

}  // namespace
}  // namespace nfr
