#pragma once

#include <string>

#include "utilities/bytes.hpp"

namespace nfr {

// JFR's varint: seven bits a byte, low group first, except that a ninth byte carries eight.
inline void put_varint(std::string& out, uint64_t value) {
  for (int groups = 0; value > 0x7f && groups < 8; groups++) {
    out.push_back(static_cast<char>(value | 0x80));
    value >>= 7;
  }
  out.push_back(static_cast<char>(value));
}

constexpr size_t varint_size(uint64_t value) {
  size_t size = 1;
  for (; value > 0x7f && size < 9; value >>= 7) size++;
  return size;
}

inline uint64_t read_varint(ByteReader& in) {
  uint64_t value = 0;
  for (int shift = 0; shift < 56; shift += 7) {
    const uint64_t part = in.byte();
    value |= (part & 0x7f) << shift;
    if (part < 0x80) return value;
  }
  return value | uint64_t{in.byte()} << 56;
}

inline void put_big_endian(std::string& out, uint64_t value, int size) {
  while (size-- > 0) out.push_back(static_cast<char>(value >> (8 * size)));
}

// DWARF's variable-length integers.
inline uint64_t read_leb128(ByteReader& in, bool is_signed) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    const uint64_t part = in.byte();
    value |= (part & 0x7f) << shift;
    if (part >= 0x80) continue;
    if (is_signed && (part & 0x40) != 0 && shift + 7 < 64) value |= ~uint64_t{0} << (shift + 7);
    return value;
  }
  in.fail();
  return 0;
}

inline uint64_t read_uleb128(ByteReader& in) { return read_leb128(in, false); }
inline int64_t read_sleb128(ByteReader& in) { return static_cast<int64_t>(read_leb128(in, true)); }

}  // namespace nfr
