#include "jfr/consumer/datum.hpp"

namespace nfr::consumer {

Datum::Datum(const Chunk& chunk, const Type& type, ByteSpan bytes)
    : chunk_(&chunk), type_(&type), bytes_(bytes) {
  classify();
}

Datum::Datum(const Chunk& chunk, const Value& value) {
  if (value.field != nullptr) *this = Datum(chunk, *value.field, value.bytes, false);
}

Datum::Datum(const Chunk& chunk, const Field& field, ByteSpan bytes, bool is_item)
    : chunk_(&chunk), field_(&field), bytes_(bytes) {
  // Wrappers may form a cycle.
  constexpr int kMaxWrappers = 4;
  const Field* next = &field;
  for (int wrappers = 0; wrappers <= kMaxWrappers && next->type != nullptr; wrappers++, is_item = false) {
    type_ = next->type;
    if (next->is_array && !is_item) {
      layout_ = next;
      kind_ = Kind::kArray;
      return;
    }
    if (next->is_pooled) {
      ByteReader in(bytes_);
      const uint64_t key = read_varint(in);
      if (!key_) key_ = key;
      bytes_ = chunk.constants().find(type_, key);
    }
    if (bytes_.empty()) return;
    if (!type_->is_simple) {
      classify();
      return;
    }
    next = type_->fields.data();
  }
}

void Datum::classify() {
  switch (type_->primitive) {
    case Primitive::kNone: kind_ = Kind::kStruct; break;
    case Primitive::kBoolean: kind_ = Kind::kBoolean; break;
    case Primitive::kChar: kind_ = Kind::kChar; break;
    case Primitive::kFloat: kind_ = Kind::kFloat; break;
    case Primitive::kDouble: kind_ = Kind::kDouble; break;
    case Primitive::kString:
      if (const std::optional<uint64_t> key = pooled_string_key(ByteReader(bytes_)))
        bytes_ = chunk_->constants().find(type_, *key);
      if (!bytes_.empty() && bytes_[0] != StringTag::kNull && bytes_[0] != StringTag::kPooled)
        kind_ = Kind::kString;
      break;
    default: kind_ = Kind::kInteger;
  }
}

Datum Datum::operator[](std::string_view name) const {
  if (kind_ != Kind::kStruct) return {};
  ByteReader in(bytes_);
  for (const Field& field : type_->fields) {
    if (field.name == name) return {*chunk_, field, in.rest(), false};
    skip_field(in, field);
  }
  return {};
}

uint64_t Datum::size() const {
  ByteReader in(bytes_);
  return kind_ == Kind::kArray ? read_count(in) : 0;
}

Datum::Cursor::Cursor(const Datum& whole)
    : chunk_(whole.chunk_), is_array_(whole.kind_ == Kind::kArray), in_(whole.bytes_) {
  if (is_array_) {
    field_ = whole.layout_;
    left_ = read_count(in_);
  } else if (whole.kind_ == Kind::kStruct) {
    field_ = whole.type_->fields.data();
    left_ = whole.type_->fields.size();
  }
}

bool Datum::Cursor::next(Datum& part) {
  if (left_ == 0) return false;
  part = Datum(*chunk_, *field_, in_.rest(), is_array_);
  if (--left_ == 0) return true;
  if (is_array_) {
    skip_item(in_, field_->encoding, field_->type);
  } else {
    skip_field(in_, *field_++);
  }
  return true;
}

int64_t Datum::integer() const {
  if (kind_ != Kind::kInteger && kind_ != Kind::kBoolean && kind_ != Kind::kChar) return 0;
  ByteReader in(bytes_);
  const uint64_t raw = type_->encoding == Encoding::kByte ? in.byte() : read_varint(in);
  const auto narrow = [&](int bits) {
    const uint64_t shifted = raw << (64 - bits);
    return is_unsigned() ? static_cast<int64_t>(shifted >> (64 - bits))
                         : static_cast<int64_t>(shifted) >> (64 - bits);
  };
  switch (type_->primitive) {
    case Primitive::kChar: return static_cast<uint16_t>(raw);
    case Primitive::kByte: return narrow(8);
    case Primitive::kShort: return narrow(16);
    case Primitive::kInt: return narrow(32);
    default: return static_cast<int64_t>(raw);
  }
}

double Datum::real() const {
  ByteReader in(bytes_);
  if (kind_ == Kind::kFloat) return std::bit_cast<float>(static_cast<uint32_t>(in.big_endian(4)));
  if (kind_ == Kind::kDouble) return std::bit_cast<double>(in.big_endian(8));
  return is_unsigned() ? static_cast<double>(static_cast<uint64_t>(integer()))
                       : static_cast<double>(integer());
}

WideTime Datum::time() const {
  const int64_t count = integer();
  if (count == INT64_MIN) return WideTime::lowest();
  if (count == INT64_MAX && is_timespan(unit())) return WideTime::highest();
  switch (unit()) {
    case Unit::kInstantInTicks: return WideTime::of(chunk_->clock().instant(count));
    case Unit::kTicks: return WideTime::of(chunk_->clock().span(count));
    case Unit::kInstantInMillis:
    case Unit::kMillis: return WideTime::of(count, kSecond / kMillisecond);
    case Unit::kMicros: return WideTime::of(count, kSecond / kMicrosecond);
    case Unit::kSeconds: return WideTime::of(count, 1);
    default: return WideTime::of(count);
  }
}

std::string_view Datum::text(std::string& storage, size_t limit) const {
  ByteReader in(bytes_);
  return kind_ == Kind::kString ? read_string(in, storage, limit) : std::string_view();
}

std::string Datum::text(size_t limit) const {
  std::string storage;
  return std::string(text(storage, limit));
}

}  // namespace nfr::consumer
