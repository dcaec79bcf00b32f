#include "jfr/consumer/metadata.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "jfr/consumer/encoding.hpp"
#include "utilities/text.hpp"

namespace nfr::consumer {
namespace {

// The attributes that decide how values are read.
struct Attributes {
  std::string_view name, id, super_type, field_type, constant_pool, dimension;

  void set(std::string_view key, std::string_view value) {
    if (key == "name") name = value;
    if (key == "id") id = value;
    if (key == "superType") super_type = value;
    if (key == "class") field_type = value;
    if (key == "constantPool") constant_pool = value;
    if (key == "dimension") dimension = value;
  }
};

std::optional<uint64_t> parse_id(std::string_view text) {
  constexpr size_t kMaxDigits = 20;
  return text.size() <= kMaxDigits ? parse_number<uint64_t>(text) : std::nullopt;
}

Encoding encoding_of(const Type& type) {
  if (!type.fields.empty()) return Encoding::kStruct;
  const std::string_view name = type.name;
  if (name == "long" || name == "int" || name == "short" || name == "char") return Encoding::kVarint;
  if (name == "boolean" || name == "byte") return Encoding::kByte;
  if (name == "float") return Encoding::kFloat;
  if (name == "double") return Encoding::kDouble;
  return name == "java.lang.String" ? Encoding::kString : Encoding::kUnreadable;
}

}  // namespace

class MetadataParser {
 public:
  explicit MetadataParser(Metadata& metadata) : metadata_(metadata), in_(metadata.description_) {}

  Status parse() {
    read_strings();
    read_element(Place::kOutside, 0);
    if (!in_.ok()) return Error{"its metadata " + problem_};
    if (metadata_.types_.empty()) return Error{"its metadata declares no types"};
    link_fields();
    assign_encodings();
    return {};
  }

 private:
  // What encloses an element.
  enum class Place { kOutside, kRoot, kMetadata, kClass, kOther };

  void refuse(std::string problem) {
    if (in_.ok()) problem_ = std::move(problem);
    in_.fail();
  }

  void read_strings() {
    const uint64_t count = read_count(in_);
    if (count > Metadata::kMaxStrings) refuse(fmt::format("has more than {} strings", Metadata::kMaxStrings));
    std::string storage;
    for (uint64_t i = 0; i < count && in_.ok(); i++)
      metadata_.strings_.emplace_back(read_string(in_, storage));
  }

  std::string_view next_string() {
    const uint64_t index = read_varint(in_);
    if (index < metadata_.strings_.size()) return metadata_.strings_[index];
    in_.fail();
    return {};
  }

  void read_element(Place place, int depth) {
    if (depth > Metadata::kMaxDepth) return refuse("is nested too deeply");
    const std::string_view element = next_string();
    Attributes attributes;
    for (uint64_t left = read_count(in_); left > 0 && in_.ok(); left--) {
      const std::string_view key = next_string();
      attributes.set(key, next_string());
    }

    Place inside = place == Place::kOutside ? Place::kRoot : Place::kOther;
    if (place == Place::kRoot && element == "metadata") inside = Place::kMetadata;
    if (place == Place::kMetadata && element == "class") inside = Place::kClass;
    if (inside == Place::kClass) add_type(attributes);
    if (place == Place::kClass && element == "field") add_field(attributes);
    for (uint64_t left = read_count(in_); left > 0 && in_.ok(); left--) read_element(inside, depth + 1);
  }

  void add_type(const Attributes& attributes) {
    const std::optional<uint64_t> id = parse_id(attributes.id);
    if (!id || attributes.name.empty()) return refuse("has a type without a name or an id");
    if (attributes.name.size() > Metadata::kMaxNameLength) return refuse("has a type whose name is too long");
    if (metadata_.types_.size() == Metadata::kMaxTypes) {
      return refuse(fmt::format("has more than {} types", Metadata::kMaxTypes));
    }
    Type& type = metadata_.types_.emplace_back();
    type.id = *id;
    type.name = attributes.name;
    type.is_event = attributes.super_type == "jdk.jfr.Event";
  }

  void add_field(const Attributes& attributes) {
    const std::optional<uint64_t> type_id = parse_id(attributes.field_type);
    if (!type_id) return refuse("has a field without a type");
    Field& field = metadata_.types_.back().fields.emplace_back();
    field.name = attributes.name;
    field.is_pooled = !attributes.constant_pool.empty();
    field.is_array = !attributes.dimension.empty() && attributes.dimension != "0";
    field_type_ids_.push_back(*type_id);
  }

  void link_fields() {
    for (const Type& type : metadata_.types_) metadata_.by_id_.try_emplace(type.id, &type);
    auto type_id = field_type_ids_.begin();
    for (Type& type : metadata_.types_) {
      for (Field& field : type.fields) field.type = metadata_.find(*type_id++);
    }
  }

  // A round makes readable the types whose fields an earlier round made readable. What is left after the last
  // is too deep, or on a cycle.
  void assign_encodings() {
    const auto is_readable = [](const Field& field) { return field.encoding != Encoding::kUnreadable; };
    bool progress = true;
    for (int round = 0; round < Metadata::kMaxDepth && progress; round++) {
      progress = false;
      for (Type& type : metadata_.types_) {
        if (type.encoding != Encoding::kUnreadable) continue;
        for (Field& field : type.fields) {
          if (field.type != nullptr) field.encoding = field.type->encoding;
          if (field.is_pooled) field.encoding = Encoding::kVarint;
        }
      }
      for (Type& type : metadata_.types_) {
        if (type.encoding != Encoding::kUnreadable) continue;
        if (std::all_of(type.fields.begin(), type.fields.end(), is_readable))
          type.encoding = encoding_of(type);
        progress |= type.encoding != Encoding::kUnreadable;
      }
    }
  }

  Metadata& metadata_;
  ByteReader in_;
  // Of all fields, in the order of their declaration.
  std::vector<uint64_t> field_type_ids_;
  std::string problem_ = "is malformed";
};

Result<std::shared_ptr<const Metadata>> Metadata::parse(ByteSpan description) {
  auto metadata = std::make_shared<Metadata>();
  metadata->description_ = description;
  if (const Status parsed = MetadataParser(*metadata).parse(); !parsed) return parsed.error();
  return metadata;
}

const Type* Metadata::find(std::string_view name) const {
  for (const Type& type : types_) {
    if (type.name == name) return &type;
  }
  return nullptr;
}

}  // namespace nfr::consumer
