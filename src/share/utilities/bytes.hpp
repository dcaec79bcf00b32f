#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

namespace nfr {

using ByteSpan = std::span<const uint8_t>;

inline ByteSpan as_bytes(std::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}

inline std::string_view as_text(ByteSpan bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// Empty unless the whole range lies inside `bytes`.
inline ByteSpan slice(ByteSpan bytes, uint64_t offset, uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) return {};
  return bytes.subspan(offset, size);
}

inline ByteSpan slice_from(ByteSpan bytes, uint64_t offset) {
  return offset > bytes.size() ? ByteSpan() : bytes.subspan(offset);
}

// The text up to the first NUL, or all of it.
inline std::string_view c_string(ByteSpan bytes) {
  const std::string_view text = as_text(bytes);
  return text.substr(0, text.find('\0'));
}

constexpr uint64_t align_up(uint64_t value, uint64_t power_of_two) {
  return (value + power_of_two - 1) & ~(power_of_two - 1);
}

// A cursor over untrusted bytes. A read past the end gives zero and fails the reader for good,
// so a parser may read a whole structure and check once.
class ByteReader {
 public:
  ByteReader() = default;
  explicit ByteReader(ByteSpan bytes) : next_(bytes.data()), end_(bytes.data() + bytes.size()) {}

  bool ok() const { return ok_; }
  bool at_end() const { return next_ == end_; }
  size_t remaining() const { return static_cast<size_t>(end_ - next_); }
  const uint8_t* position() const { return next_; }
  ByteSpan rest() const { return {next_, remaining()}; }

  void fail() {
    ok_ = false;
    next_ = end_;
  }

  uint8_t byte() {
    if (next_ != end_) return *next_++;
    ok_ = false;
    return 0;
  }

  ByteSpan bytes(uint64_t count) {
    if (count > remaining()) {
      fail();
      return {};
    }
    next_ += count;
    return {next_ - count, static_cast<size_t>(count)};
  }

  template <typename T>
  T native() {
    T value{};
    if (const ByteSpan raw = bytes(sizeof value); !raw.empty()) std::memcpy(&value, raw.data(), sizeof value);
    return value;
  }

  uint64_t big_endian(size_t size) {
    uint64_t value = 0;
    for (const uint8_t part : bytes(size)) value = value << 8 | part;
    return value;
  }

  std::string_view c_string() {
    const std::string_view text = nfr::c_string(rest());
    bytes(text.size() + 1);
    return text;
  }

 private:
  const uint8_t* next_ = nullptr;
  const uint8_t* end_ = nullptr;
  bool ok_ = true;
};

}  // namespace nfr
