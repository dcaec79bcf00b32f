#pragma once

#include <optional>
#include <string>

#include "jfr/consumer/type.hpp"
#include "utilities/varint.hpp"

// Steps over and decodes values. Malformed bytes fail the reader.
namespace nfr::consumer {

void skip_string(ByteReader& in);
void skip_value(ByteReader& in, const Type& type);
void skip_compound_field(ByteReader& in, const Field& field);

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

}  // namespace nfr::consumer
