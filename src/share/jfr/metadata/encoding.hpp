#pragma once

// How a value of each field type is written, in the forms that every reader accepts.

#include <algorithm>
#include <bit>
#include <string>
#include <string_view>

#include "utilities/varint.hpp"

namespace nfr::jfr {

// Stands for a constant in a pool.
enum class PoolKey : uint32_t { kNull = 0 };

// Readers show it as "N/A".
inline constexpr int64_t kMissing = INT64_MIN;

inline void put_value(std::string& out, bool value) { out.push_back(value ? 1 : 0); }
inline void put_value(std::string& out, int32_t value) { put_varint(out, static_cast<uint32_t>(value)); }
inline void put_value(std::string& out, int64_t value) { put_varint(out, static_cast<uint64_t>(value)); }
inline void put_value(std::string& out, float value) {
  put_big_endian(out, std::bit_cast<uint32_t>(value), 4);
}
inline void put_value(std::string& out, double value) {
  put_big_endian(out, std::bit_cast<uint64_t>(value), 8);
}
inline void put_value(std::string& out, PoolKey key) { put_varint(out, static_cast<uint32_t>(key)); }

inline void put_value(std::string& out, std::string_view text) {
  constexpr char kUtf8 = 3;
  out.push_back(kUtf8);
  put_varint(out, text.size());
  out += text;
}

// A record is its size, which counts itself, and then its body.
inline void put_record(std::string& out, std::string_view body) {
  size_t size = body.size() + 1;
  while (size < body.size() + varint_size(size)) size++;
  // So that no half of a record is left if memory runs out.
  if (out.capacity() - out.size() < size) out.reserve(std::max(out.size() + size, 2 * out.capacity()));
  put_varint(out, size);
  out += body;
}

}  // namespace nfr::jfr
