#include "jfr/consumer/metadata.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "jfr/consumer/encoding.hpp"
#include "utilities/text.hpp"

namespace nfr::consumer {
namespace {

constexpr struct {
  std::string_view name;
  Primitive primitive;
  Encoding encoding;
} kPrimitives[] = {{"boolean", Primitive::kBoolean, Encoding::kByte},
                   {"char", Primitive::kChar, Encoding::kVarint},
                   {"byte", Primitive::kByte, Encoding::kByte},
                   {"short", Primitive::kShort, Encoding::kVarint},
                   {"int", Primitive::kInt, Encoding::kVarint},
                   {"long", Primitive::kLong, Encoding::kVarint},
                   {"float", Primitive::kFloat, Encoding::kFloat},
                   {"double", Primitive::kDouble, Encoding::kDouble},
                   {"java.lang.String", Primitive::kString, Encoding::kString}};

// The first that matches counts, and an empty value matches any.
constexpr struct {
  std::string_view annotation;
  std::string_view value;
  Unit unit;
} kUnits[] = {{"jdk.jfr.Timestamp", "TICKS", Unit::kInstantInTicks},
              {"jdk.jfr.Timestamp", "MILLISECONDS_SINCE_EPOCH", Unit::kInstantInMillis},
              {"jdk.jfr.Timespan", "TICKS", Unit::kTicks},
              {"jdk.jfr.Timespan", "NANOSECONDS", Unit::kNanos},
              {"jdk.jfr.Timespan", "MICROSECONDS", Unit::kMicros},
              {"jdk.jfr.Timespan", "MILLISECONDS", Unit::kMillis},
              {"jdk.jfr.Timespan", "SECONDS", Unit::kSeconds},
              {"jdk.jfr.DataAmount", "BITS", Unit::kBits},
              {"jdk.jfr.DataAmount", "", Unit::kBytes},
              {"jdk.jfr.Frequency", "", Unit::kHertz},
              {"jdk.jfr.Percentage", "", Unit::kShare},
              {"jdk.jfr.MemoryAddress", "", Unit::kAddress}};

Unit combine(Unit first, Unit second) {
  const Unit other = first == Unit::kHertz ? second : second == Unit::kHertz ? first : Unit::kNone;
  if (other == Unit::kBytes) return Unit::kBytesPerSecond;
  if (other == Unit::kBits) return Unit::kBitsPerSecond;
  return first == Unit::kNone ? second : first;
}

std::string_view cut_to_name(std::string_view text) { return text.substr(0, Metadata::kMaxNameLength); }

}  // namespace

class MetadataParser {
 public:
  explicit MetadataParser(Metadata& metadata) : metadata_(metadata) {}

  Status parse() {
    if (Status parsed = metadata_.tree_.parse(as_bytes(metadata_.description_)); !parsed) return parsed;
    for (const Element& part : metadata_.root().children) {
      if (part.name == "region") read_region(part);
      for (const Element& element : part.children) {
        if (part.name != "metadata" || element.name != "class") continue;
        if (Status added = add_type(element); !added) return added;
      }
    }
    if (metadata_.types_.empty()) return Error{"declares no types"};
    index_types();
    is_content_type_.resize(metadata_.types_.size());
    for (Type& type : metadata_.types_) annotate(type);
    for (Type& type : metadata_.types_) {
      for (Field& field : type.fields) annotate(field);
    }
    assign_encodings();
    return {};
  }

 private:
  void read_region(const Element& region) {
    const auto millis = [&](const char* key) {
      return Nanos{parse_number<int>(region.attribute(key)).value_or(0)};
    };
    metadata_.utc_offset_ =
        std::clamp((millis("gmtOffset") + millis("dst")) / 1000 * kSecond, -18 * kHour, 18 * kHour);
  }

  Status add_type(const Element& element) {
    if (metadata_.types_.size() == Metadata::kMaxTypes)
      return Error{fmt::format("has more than {} types", Metadata::kMaxTypes)};
    const std::optional<uint64_t> id = Metadata::parse_id(element.attribute("id"));
    Type& type = metadata_.types_.emplace_back();
    type.label = type.name = element.attribute("name");
    if (!id || type.name.empty()) return Error{"has a type without a name or an id"};
    if (type.name.size() > Metadata::kMaxNameLength) return Error{"has a type whose name is too long"};
    type.id = *id;
    type.element = &element;
    type.is_event = element.attribute("superType") == "jdk.jfr.Event";
    for (const Element& member : element.children) {
      if (member.name != "field") continue;
      Field& field = type.fields.emplace_back();
      field.element = &member;
      field.label = field.name = member.attribute("name");
      field.is_pooled = !member.attribute("constantPool").empty();
      field.is_array = !member.attribute("dimension").empty() && member.attribute("dimension") != "0";
      if (field.name.size() > Metadata::kMaxNameLength) return Error{"has a field whose name is too long"};
    }
    if (type.fields.size() > Metadata::kMaxFields)
      return Error{fmt::format("has a type with more than {} fields", Metadata::kMaxFields)};
    type.is_simple = !element.attribute("simpleType").empty() && type.fields.size() == 1 && !type.is_event;
    return {};
  }

  void index_types() {
    constexpr uint64_t kSmallIds = 4096;
    metadata_.by_small_id_.resize(kSmallIds);
    for (const Type& type : metadata_.types_) {
      if (metadata_.by_id_.try_emplace(type.id, &type).second && type.id < kSmallIds)
        metadata_.by_small_id_[type.id] = &type;
    }
  }

  template <typename Visit>
  void for_each_annotation(const Element& owner, Visit visit) const {
    for (const Element& child : owner.children) {
      const Type* type = child.name == "annotation" ? metadata_.class_of(child) : nullptr;
      if (type != nullptr) visit(*type, child);
    }
  }

  void annotate(Type& type) {
    for_each_annotation(*type.element, [&](const Type& kind, const Element& annotation) {
      if (kind.name == "jdk.jfr.Label") type.label = cut_to_name(annotation.attribute("value"));
      if (kind.name == "jdk.jfr.Category") type.categories = annotation_values(annotation, "value");
      if (kind.name == "jdk.jfr.ContentType") is_content_type_[metadata_.index_of(type)] = true;
    });
    for (std::string_view& category : type.categories) category = cut_to_name(category);
  }

  void annotate(Field& field) const {
    field.type = metadata_.class_of(*field.element);
    for_each_annotation(*field.element, [&](const Type& kind, const Element& annotation) {
      const std::string_view value = annotation.attribute("value");
      if (kind.name == "jdk.jfr.Label") field.label = cut_to_name(value);
      if (kind.name == "jdk.jfr.Unsigned") field.is_unsigned = true;
      field.unit_is_content_type |= is_content_type_[metadata_.index_of(kind)];
      for (const auto& known : kUnits) {
        if (known.annotation != kind.name || (!known.value.empty() && known.value != value)) continue;
        field.unit = combine(field.unit, known.unit);
        break;
      }
    });
  }

  static void make_readable(Type& type) {
    if (!type.fields.empty()) {
      type.encoding = Encoding::kStruct;
      const auto is_varint = [](const Field& x) { return x.encoding == Encoding::kVarint && !x.is_array; };
      if (std::ranges::all_of(type.fields, is_varint))
        type.varints = static_cast<uint32_t>(type.fields.size());
      return;
    }
    for (const auto& known : kPrimitives) {
      if (known.name != type.name) continue;
      type.encoding = known.encoding;
      type.primitive = known.primitive;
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
        if (std::ranges::all_of(type.fields, is_readable)) make_readable(type);
        progress |= type.encoding != Encoding::kUnreadable;
      }
    }
  }

  Metadata& metadata_;
  // By the index of an annotation's type.
  std::vector<bool> is_content_type_;
};

ByteSpan Metadata::description_in(ByteSpan record_body) {
  ByteReader in(record_body);
  skip_varints(in, 3);
  return in.rest();
}

Result<std::shared_ptr<const Metadata>> Metadata::parse(ByteSpan description) {
  auto metadata = std::make_shared<Metadata>();
  metadata->description_ = as_text(description);
  if (const Status parsed = MetadataParser(*metadata).parse(); !parsed)
    return Error{"its metadata " + parsed.error().message};
  return metadata;
}

// Any number of elements can name one huge string of zeros.
std::optional<uint64_t> Metadata::parse_id(std::string_view text) {
  constexpr size_t kMaxDigits = 20;
  return text.size() <= kMaxDigits ? parse_number<uint64_t>(text) : std::nullopt;
}

const Type* Metadata::find(std::string_view name) const {
  constexpr std::string_view kOldPrefix = "com.oracle.";
  for (const Type& type : types_) {
    if (type.name == name) return &type;
    if (type.name.starts_with(kOldPrefix) && type.name.substr(kOldPrefix.size()) == name) return &type;
  }
  return nullptr;
}

const Type* Metadata::class_of(const Element& element) const {
  const std::optional<uint64_t> id = parse_id(element.attribute("class"));
  return id ? find(*id) : nullptr;
}

std::vector<std::string_view> annotation_values(const Element& annotation, std::string_view member) {
  std::vector<std::pair<uint64_t, std::string_view>> numbered;
  for (const auto& [key, value] : annotation.attributes) {
    if (key == member) return {value};
    if (!key.starts_with(member) || !key.substr(member.size()).starts_with('-')) continue;
    if (const auto index = Metadata::parse_id(key.substr(member.size() + 1)))
      numbered.emplace_back(*index, value);
  }
  std::ranges::sort(numbered, {}, [](const auto& entry) { return entry.first; });
  std::vector<std::string_view> values;
  values.reserve(numbered.size());
  for (const auto& entry : numbered) values.push_back(entry.second);
  return values;
}

}  // namespace nfr::consumer
