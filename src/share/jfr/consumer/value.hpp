#pragma once

#include <algorithm>
#include <array>

#include "jfr/consumer/encoding.hpp"

namespace nfr::consumer {

// One field of an event or a constant, still encoded. A field that the type lacks is an absent value.
struct Value {
  const Field* field = nullptr;
  ByteSpan bytes;

  // An integer, a boolean or a pool key, without regard to sign; 0 for anything else.
  uint64_t number() const {
    if (field == nullptr || field->is_array) return 0;
    ByteReader in(bytes);
    if (field->encoding == Encoding::kVarint) return read_varint(in);
    return field->encoding == Encoding::kByte ? in.byte() : 0;
  }
};

// Picks fields out of values of one type. Names are looked up once, so reading compares and allocates
// nothing.
template <size_t N>
class FieldPicker {
 public:
  using Values = std::array<Value, N>;

  // With a null type, every value is absent.
  FieldPicker(const Type* type, const std::array<std::string_view, N>& names) : type_(type) {
    for (size_t i = 0; i < N && type != nullptr; i++) wanted_[i] = type->field(names[i]);
    for (const Field* field : wanted_) {
      if (field != nullptr) needed_ = std::max(needed_, static_cast<size_t>(field - type->fields.data()) + 1);
    }
  }

  // The i-th named field, or null.
  const Field* field(size_t i) const { return wanted_[i]; }
  bool is_pool_key(size_t i) const {
    return wanted_[i] != nullptr && wanted_[i]->is_pooled && !wanted_[i]->is_array;
  }

  // The type of the i-th named field, or null.
  const Type* type_of(size_t i) const { return wanted_[i] == nullptr ? nullptr : wanted_[i]->type; }

  // Consumes one whole value.
  Values read(ByteReader& in) const {
    Values values{};
    if (type_ == nullptr) return values;
    for (const Field& field : type_->fields) {
      const uint8_t* start = in.position();
      skip_field(in, field);
      if (!in.ok()) return {};
      for (size_t i = 0; i < N; i++) {
        if (wanted_[i] == &field) values[i] = {&field, {start, in.position()}};
      }
    }
    return values;
  }

  // Consumes one whole value, and gives each field that is a varint. The others are 0.
  std::array<uint64_t, N> numbers(ByteReader& in) const {
    std::array<uint64_t, N> numbers{};
    for (const Field& field : type_->fields) {
      if (field.encoding != Encoding::kVarint || field.is_array) {
        skip_compound_field(in, field);
        continue;
      }
      const uint64_t number = read_varint(in);
      for (size_t i = 0; i < N; i++) {
        if (wanted_[i] == &field) numbers[i] = number;
      }
    }
    return numbers;
  }

  // Of a value that is well-formed, or empty. It does not look for where the last wanted field ends, so each
  // field's bytes run on to the end of `bytes`.
  Values find(ByteSpan bytes) const {
    Values values{};
    ByteReader in(bytes);
    for (size_t at = 0; at < needed_ && !in.at_end(); at++) {
      const Field& field = type_->fields[at];
      for (size_t i = 0; i < N; i++) {
        if (wanted_[i] == &field) values[i] = {&field, in.rest()};
      }
      if (at + 1 < needed_) skip_field(in, field);
    }
    return values;
  }

  // Empty or malformed bytes give absent values.
  Values read(ByteSpan bytes) const {
    ByteReader in(bytes);
    return read(in);
  }

 private:
  const Type* type_;
  std::array<const Field*, N> wanted_{};
  // How many of the type's fields reach to the last wanted one.
  size_t needed_ = 0;
};

}  // namespace nfr::consumer
