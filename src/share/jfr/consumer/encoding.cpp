#include "jfr/consumer/encoding.hpp"

#include <algorithm>

#include "utilities/unicode.hpp"

namespace nfr::consumer {
namespace {

void append_utf16(std::string& out, ByteReader& in, uint64_t units) {
  uint32_t high = 0;
  for (; units > 0; units--) {
    const uint32_t unit = static_cast<uint16_t>(read_varint(in));
    const bool is_high = (unit & 0xfc00) == 0xd800;
    const bool is_low = (unit & 0xfc00) == 0xdc00;
    if (high != 0)
      append_utf8(out, is_low ? 0x10000 + ((high & 0x3ff) << 10 | (unit & 0x3ff)) : kReplacement);
    if (is_low && high == 0) append_utf8(out, kReplacement);
    if (!is_high && !is_low) append_utf8(out, unit);
    high = is_high ? unit : 0;
  }
  if (high != 0) append_utf8(out, kReplacement);
}

}  // namespace

void skip_item(ByteReader& in, Encoding encoding, const Type* type) {
  switch (encoding) {
    case Encoding::kByte: in.byte(); break;
    case Encoding::kVarint: read_varint(in); break;
    case Encoding::kFloat: in.bytes(4); break;
    case Encoding::kDouble: in.bytes(8); break;
    case Encoding::kString: skip_string(in); break;
    case Encoding::kUnreadable: in.fail(); break;
    case Encoding::kStruct:
      for (const Field& field : type->fields) {
        skip_field(in, field);
        if (!in.ok()) break;
      }
      break;
  }
}

void skip_string(ByteReader& in) {
  switch (in.byte()) {
    case kNull:
    case kEmpty: break;
    case kPooled: read_varint(in); break;
    case kUtf8:
    case kLatin1: in.bytes(read_varint(in)); break;
    case kUtf16: skip_varints(in, read_count(in)); break;
    default: in.fail();
  }
}

void skip_compound_field(ByteReader& in, const Field& field) {
  uint64_t left = field.is_array ? read_count(in) : 1;
  if (field.encoding == Encoding::kStruct && field.type->varints > 0)
    return skip_varints(in, left * field.type->varints);
  for (; left > 0 && in.ok(); left--) skip_item(in, field.encoding, field.type);
}

std::optional<uint64_t> pooled_string_key(ByteReader in) {
  if (in.byte() != kPooled) return std::nullopt;
  return read_varint(in);
}

std::string_view read_string(ByteReader& in, std::string& storage, size_t limit) {
  const auto read_length = [&] { return std::min<uint64_t>(read_count(in), limit); };
  storage.clear();
  switch (in.byte()) {
    case kNull:
    case kEmpty: break;
    case kPooled: read_varint(in); break;
    case kUtf8: return as_text(in.bytes(read_length()));
    case kUtf16: append_utf16(storage, in, read_length()); break;
    case kLatin1:
      for (const uint8_t code : in.bytes(read_length())) append_utf8(storage, code);
      break;
    default: in.fail();
  }
  return storage;
}

void read_utf16(ByteReader& in, std::u16string& units) {
  units.clear();
  if (ByteReader ahead = in; ahead.byte() == kUtf16) {
    in = ahead;
    for (uint64_t left = read_count(in); left > 0; left--) units += static_cast<char16_t>(read_varint(in));
    return;
  }
  std::string storage;
  units = to_utf16(read_string(in, storage));
}

void put_string(std::string& out, std::string_view utf8) {
  out += static_cast<char>(kUtf8);
  put_varint(out, utf8.size());
  out += utf8;
}

}  // namespace nfr::consumer
