#pragma once

#include <span>

#include "jfr/metadata/events.hpp"
#include "utilities/time.hpp"

namespace nfr::jfr {

struct Annotation {
  TypeId type;
  std::span<const std::string_view> values;
};

struct FieldDescriptor {
  std::string_view name;
  TypeId type;
  bool pooled;
  bool array;
  std::span<const Annotation> annotations;
};

struct EventDefaults {
  bool enabled;
  // It cannot be turned off.
  bool fixed;
  // Empty for an event that is not periodic.
  std::string_view period;
};

struct TypeDescriptor {
  enum class Kind { kValue, kSimple, kAnnotation, kEvent };

  TypeId id;
  std::string_view name;
  Kind kind;
  std::span<const Annotation> annotations;
  std::span<const FieldDescriptor> fields;
  EventDefaults defaults;
};

// Those of metadata.xml, after the primitives and annotations.
std::span<const TypeDescriptor> known_types();

// The record that describes `types` to a reader.
std::string metadata_record(std::span<const TypeDescriptor> types, Nanos utc_offset);

}  // namespace nfr::jfr
