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

enum class Primitive : uint8_t {
  kNone,
  kBoolean,
  kChar,
  kByte,
  kShort,
  kInt,
  kLong,
  kFloat,
  kDouble,
  kString
};

// What a number stands for, by its field's annotations.
enum class Unit : uint8_t {
  kNone,
  kInstantInTicks,
  kInstantInMillis,
  kTicks,
  kNanos,
  kMicros,
  kMillis,
  kSeconds,
  kBytes,
  kBits,
  kBytesPerSecond,
  kBitsPerSecond,
  kHertz,
  // 1.0 is 100%.
  kShare,
  kAddress,
};

constexpr bool is_instant(Unit unit) {
  return unit == Unit::kInstantInTicks || unit == Unit::kInstantInMillis;
}
constexpr bool is_timespan(Unit unit) { return unit >= Unit::kTicks && unit <= Unit::kSeconds; }

struct Element;
struct Type;

struct Field {
  std::string_view name;
  // Null if undeclared.
  const Type* type = nullptr;
  // Of one item. A key into a constant pool is a varint.
  Encoding encoding = Encoding::kUnreadable;
  bool is_pooled = false;
  bool is_array = false;
  bool is_unsigned = false;
  Unit unit = Unit::kNone;
  // The unit's annotation is declared as a jdk.jfr.ContentType, without which `jfr print` shows plain
  // numbers.
  bool unit_is_content_type = false;
  // Its name, if it has none.
  std::string_view label;
  const Element* element = nullptr;
};

struct Type {
  uint64_t id = 0;
  std::string_view name;
  Encoding encoding = Encoding::kUnreadable;
  Primitive primitive = Primitive::kNone;
  bool is_event = false;
  // It stands for its only field.
  bool is_simple = false;
  // How many varints a value is, if it is nothing else. Most events and all frames are, and are quick to
  // skip.
  uint32_t varints = 0;
  std::vector<Field> fields;
  // Its name, if it has none.
  std::string_view label;
  std::vector<std::string_view> categories;
  const Element* element = nullptr;

  std::string_view simple_name() const { return name.substr(name.rfind('.') + 1); }

  const Field* field(std::string_view field_name) const {
    for (const Field& candidate : fields) {
      if (candidate.name == field_name) return &candidate;
    }
    return nullptr;
  }
};

}  // namespace nfr::consumer
