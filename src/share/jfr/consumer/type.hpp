#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace nfr::consumer {

// How one value lies in the file.
enum class Encoding : uint8_t {
  kByte,
  kVarint,
  kFloat,
  kDouble,
  kString,
  kStruct,
  // Its type is undeclared, empty, nested too deeply or contains itself. Every other encoding takes at least
  // a byte, so the work of reading is bounded by the bytes read.
  kUnreadable,
};

struct Type;

struct Field {
  std::string_view name;
  // Null if undeclared.
  const Type* type = nullptr;
  // Of one item. A key into a constant pool is a varint.
  Encoding encoding = Encoding::kUnreadable;
  bool is_pooled = false;
  bool is_array = false;
};

struct Type {
  uint64_t id = 0;
  std::string_view name;
  Encoding encoding = Encoding::kUnreadable;
  bool is_event = false;
  std::vector<Field> fields;

  const Field* field(std::string_view field_name) const {
    for (const Field& candidate : fields) {
      if (candidate.name == field_name) return &candidate;
    }
    return nullptr;
  }
};

}  // namespace nfr::consumer
