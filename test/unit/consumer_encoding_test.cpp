#include <gtest/gtest.h>

#include <random>

#include "jfr/consumer/encoding.hpp"

namespace nfr::consumer {
namespace {

using namespace std::string_literals;

// Nothing if the bytes are malformed. Skipping must agree with reading.
std::optional<std::string> decode(const std::string& bytes) {
  ByteReader reading(as_bytes(bytes));
  ByteReader skipping = reading;
  std::string storage;
  const std::string text(read_string(reading, storage));
  skip_string(skipping);
  EXPECT_EQ(reading.ok(), skipping.ok());
  EXPECT_TRUE(reading.at_end() && skipping.at_end());
  return reading.ok() ? std::optional(text) : std::nullopt;
}

std::string utf16(std::initializer_list<uint16_t> units) {
  std::string bytes = "\4";
  put_varint(bytes, units.size());
  for (const uint16_t unit : units) put_varint(bytes, unit);
  return bytes;
}

TEST(ConsumerEncoding, EveryKindOfStringBecomesUtf8) {
  EXPECT_EQ(decode("\0"s), "");
  EXPECT_EQ(decode("\1"), "");
  EXPECT_EQ(decode("\3\3h\u00e9"), "h\u00e9");
  EXPECT_EQ(decode("\5\2h\xe9"), "h\u00e9");
  EXPECT_EQ(decode(utf16({'h', 0x20ac, 0xd83d, 0xde00})), "h\u20ac\U0001f600");
}

TEST(ConsumerEncoding, LoneSurrogatesAreReplaced) {
  EXPECT_EQ(decode(utf16({0xde00, 0xd83d, 'x', 0xd83d})), "\ufffd\ufffdx\ufffd");
}

TEST(ConsumerEncoding, MalformedStringsFailTheReader) {
  for (const char* bytes : {"", "\6", "\3\5ab", "\4\3a", "\5\xff\xff\xff\xff\xff\xff\xff\xff\xff"}) {
    EXPECT_EQ(decode(bytes), std::nullopt);
  }
}

TEST(ConsumerEncoding, SkippingVarintsEndsWhereReadingThemDoes) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 2000; round++) {
    std::string bytes;
    for (int i = 0; i < 24; i++) put_varint(bytes, random() >> random() % 64);
    ByteReader skipping(as_bytes(bytes));
    ByteReader reading = skipping;
    const uint64_t count = random() % 27;
    skip_varints(skipping, count);
    for (uint64_t i = 0; i < count; i++) read_varint(reading);
    ASSERT_EQ(skipping.remaining(), reading.remaining());
    ASSERT_EQ(skipping.ok(), count <= 24);
  }
}

TEST(ConsumerEncoding, OnlyAReferenceHasAPoolKey) {
  EXPECT_EQ(pooled_string_key(ByteReader(as_bytes("\2\x81\1"))), 129U);
  EXPECT_EQ(pooled_string_key(ByteReader(as_bytes("\3\1a"))), std::nullopt);
}

}  // namespace
}  // namespace nfr::consumer
