#pragma once

#include <bit>
#include <optional>
#include <string>

#include "jfr/consumer/type.hpp"
#include "utilities/varint.hpp"

// Steps over and decodes values. Malformed bytes fail the reader.
namespace nfr::consumer {

enum StringTag : uint8_t { kNull, kEmpty, kPooled, kUtf8, kUtf16, kLatin1 };

inline uint64_t little_endian_word(const uint8_t* bytes) {
  uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return std::endian::native == std::endian::big ? __builtin_bswap64(word) : word;
}

// Bit i is set if the i-th of 64 bytes would end a varint.
inline uint64_t varint_ends(const uint8_t* bytes) {
  constexpr uint64_t kHighBits = 0x8080'8080'8080'8080;
  constexpr uint64_t kGathersHighBits = 0x0002'0408'1020'4081;
  uint64_t ends = 0;
#pragma GCC unroll 8
  for (int at = 0; at < 64; at += 8)
    ends |= (~little_endian_word(bytes + at) & kHighBits) * kGathersHighBits >> 56 << at;
  return ends;
}

// Eight bytes at a time, by counting the bytes that end a varint.
inline void skip_varints(ByteReader& in, uint64_t count) {
  constexpr uint64_t kLowBits = 0x0101'0101'0101'0101;
  if (!in.ok()) return;
  // In whole words, so that no load waits for the one before, until a varint may have a ninth byte.
  for (int unfinished = 0; count > 2 * sizeof(uint64_t) || unfinished > 0;) {
    const uint64_t ends =
        in.remaining() > sizeof(uint64_t) ? ~little_endian_word(in.position()) >> 7 & kLowBits : 0;
    if (count <= 2 * sizeof(uint64_t) || unfinished + std::countr_zero(ends) / 8 >= 8) {
      in = ByteReader({in.position() - unfinished, in.remaining() + static_cast<size_t>(unfinished)});
      break;
    }
    count -= ends * kLowBits >> 56;
    unfinished = std::countl_zero(ends) / 8;
    in.bytes(sizeof(uint64_t));
  }
  while (count > 0 && in.remaining() > sizeof(uint64_t)) {
    const uint64_t word = little_endian_word(in.position());
    uint64_t ends = ~word >> 7 & kLowBits;
    const uint64_t found = ends * kLowBits >> 56;
    if (found == 0) {
      in.bytes(sizeof word + 1);
      count--;
    } else if (found <= count) {
      in.bytes(sizeof word - std::countl_zero(ends) / 8);
      count -= found;
    } else {
      while (--count > 0) ends &= ends - 1;
      in.bytes(std::countr_zero(ends) / 8 + 1);
    }
  }
  for (; count > 0 && in.ok(); count--) read_varint(in);
}

void skip_string(ByteReader& in);
void skip_item(ByteReader& in, Encoding encoding, const Type* type);
void skip_compound_field(ByteReader& in, const Field& field);

inline void skip_value(ByteReader& in, const Type& type) {
  if (type.varints > 0) {
    skip_varints(in, type.varints);
  } else {
    skip_item(in, type.encoding, &type);
  }
}

inline void skip_field(ByteReader& in, const Field& field) {
  if (field.encoding == Encoding::kVarint && !field.is_array) {
    read_varint(in);
  } else {
    skip_compound_field(in, field);
  }
}

// A number of items that take a byte or more each, so never more than the bytes that remain.
inline uint64_t read_count(ByteReader& in) {
  const uint64_t count = read_varint(in);
  if (count <= in.remaining()) return count;
  in.fail();
  return 0;
}

// The key, if the string at `in` is only a reference into the string pool.
std::optional<uint64_t> pooled_string_key(ByteReader in);
// Empty for null and for a reference. The result lies in the file if that has it as UTF-8, else in `storage`.
// It is not checked for being valid UTF-8. After `limit` characters, reading stops inside the string.
std::string_view read_string(ByteReader& in, std::string& storage, size_t limit = SIZE_MAX);
// As a JVM would hold it: lone surrogates stay, and what is not UTF-8 becomes U+FFFD.
void read_utf16(ByteReader& in, std::u16string& units);

void put_string(std::string& out, std::string_view utf8);

}  // namespace nfr::consumer
