#pragma once

#include "jfr/consumer/chunk.hpp"

namespace nfr::consumer {

// A length of time, or an instant since the epoch, over a wider range than Nanos has.
struct WideTime {
  int64_t seconds = 0;
  // Never negative.
  int32_t nanos = 0;

  // A writer gives these as the ends of its range, to say "unknown" and "forever".
  static constexpr WideTime lowest() { return {INT64_MIN, 0}; }
  static constexpr WideTime highest() { return {INT64_MAX, kSecond - 1}; }

  static constexpr WideTime of(int64_t count, int64_t per_second = kSecond) {
    const int64_t rest = count % per_second;
    return {count / per_second - (rest < 0 ? 1 : 0),
            static_cast<int32_t>((rest < 0 ? rest + per_second : rest) * (kSecond / per_second))};
  }

  // Stops at the ends of the range.
  constexpr Nanos in_nanos() const {
    constexpr int64_t kMaxCount = INT64_MAX / kSecond - 1;
    return seconds > kMaxCount ? INT64_MAX : seconds < -kMaxCount ? INT64_MIN : seconds * kSecond + nanos;
  }

  bool operator==(const WideTime&) const = default;
};

// Any value of a chunk, with references followed and wrappers taken off. It is decoded as far as it is asked.
// Asking for what a value is not gives null, zero or nothing.
class Datum {
 public:
  enum class Kind : uint8_t { kNull, kArray, kStruct, kString, kBoolean, kChar, kInteger, kFloat, kDouble };

  Datum() = default;
  // An event or a constant.
  Datum(const Chunk& chunk, const Type& type, ByteSpan bytes);
  Datum(const Chunk& chunk, const Value& value);

  Kind kind() const { return kind_; }
  explicit operator bool() const { return kind_ != Kind::kNull; }
  // Of an array, that of its items. Null only for null.
  const Type* type() const { return type_; }
  // Where it was found. Null for an event.
  const Field* field() const { return field_; }
  Unit unit() const { return field_ != nullptr ? field_->unit : Unit::kNone; }
  // From its start on. Two values of a chunk that have the same type and start are the same.
  ByteSpan bytes() const { return bytes_; }
  // If it came from a constant pool.
  std::optional<uint64_t> key() const { return key_; }

  // Of a struct.
  Datum operator[](std::string_view name) const;
  // Of an array.
  uint64_t size() const;

  // The fields of a struct, or the items of an array.
  class Cursor;
  Cursor parts() const;

  // By the width and sign of its type. An unsigned long above the range comes out negative.
  int64_t integer() const;
  bool is_unsigned() const { return field_ != nullptr && field_->is_unsigned; }
  double real() const;
  // Of an integer whose unit is an instant or a length of time.
  WideTime time() const;
  // As read_string gives it.
  std::string_view text(std::string& storage, size_t limit = SIZE_MAX) const;
  std::string text(size_t limit = SIZE_MAX) const;

 private:
  Datum(const Chunk& chunk, const Field& field, ByteSpan bytes, bool is_item);
  void classify();

  const Chunk* chunk_ = nullptr;
  const Field* field_ = nullptr;
  // Of an array: how its items lie, which differs from field_ if a wrapper held it.
  const Field* layout_ = nullptr;
  const Type* type_ = nullptr;
  ByteSpan bytes_;
  std::optional<uint64_t> key_;
  Kind kind_ = Kind::kNull;
};

class Datum::Cursor {
 public:
  bool next(Datum& part);

 private:
  friend class Datum;
  explicit Cursor(const Datum& whole);

  const Chunk* chunk_;
  const Field* field_ = nullptr;
  bool is_array_;
  ByteReader in_;
  uint64_t left_ = 0;
};

inline Datum::Cursor Datum::parts() const { return Cursor(*this); }

}  // namespace nfr::consumer
