#include "jfr/sources/events/application_types.hpp"

#include <set>

#include "utilities/event_names.hpp"
#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr::jfr {
namespace {

// Clear of the schema's, however that grows.
constexpr uint32_t kFirstApplicationType = 1000;
// Each chunk repeats them all.
constexpr size_t kMaxDefinitionBytes = 4 * kMegabyte;
// As nfr_types.h has them.
enum DefinitionFlags : uint32_t { kInstantFlag = 1, kStackTraceFlag = 2, kDisabledFlag = 4 };

bool is_mapped(std::string_view name, NameOf what) {
  char room[kEventNameRoom];
  return !name.empty() && map_event_name(name, what, room) == name;
}

// The schema's event with a duration, a thread and a stack has the fields that every type begins with.
std::vector<FieldDescriptor> leading_fields(bool is_instant) {
  constexpr size_t kCount = 4;
  const std::span<const FieldDescriptor> model =
      std::ranges::find(known_types(), TypeId::kWallClockSample, &TypeDescriptor::id)->fields;
  std::vector<FieldDescriptor> fields(model.begin(), model.begin() + kCount);
  if (is_instant) fields.erase(fields.begin() + 1);
  return fields;
}

}  // namespace

Annotation ApplicationTypes::annotation(TypeId type, std::vector<std::string_view> values) {
  for (std::string_view& value : values) value = keep(printable(value));
  return {type, values_.emplace_back(std::move(values))};
}

FieldDescriptor ApplicationTypes::field(std::string_view name, FieldKind kind, std::string_view label) {
  using enum FieldKind;
  std::vector<Annotation>& notes = annotations_.emplace_back(1, annotation(TypeId::kLabel, {label}));
  if (kind == kUint64 || kind == kAddress) notes.push_back({TypeId::kUnsigned, {}});
  if (kind == kAddress) notes.push_back({TypeId::kMemoryAddress, {}});
  if (kind == kPercentage) notes.push_back({TypeId::kPercentage, {}});
  if (kind == kDuration) notes.push_back(annotation(TypeId::kTimespan, {"NANOSECONDS"}));
  if (kind == kBytes) notes.push_back(annotation(TypeId::kDataAmount, {"BYTES"}));
  const TypeId type = kind == kString                          ? TypeId::kString
                      : kind == kBool                          ? TypeId::kBoolean
                      : kind == kDouble || kind == kPercentage ? TypeId::kDouble
                                                               : TypeId::kLong;
  return {keep(name), type, false, false, notes};
}

std::string ApplicationTypes::unused_name(const std::string& name) {
  const int uses = ++uses_of_names_[name];
  return uses == 1 ? name : unused_name(name + '_' + std::to_string(uses));
}

Result<ApplicationType*> ApplicationTypes::define(const std::string& definition) {
  if (const auto known = types_.find(definition); known != types_.end()) return &known->second;
  if (types_.size() == EventMemory::kMaxTypes || definition_bytes_ + definition.size() > kMaxDefinitionBytes)
    return Error{"the programs have defined too many types"};
  ByteReader in(as_bytes(definition));
  const auto head = in.native<EventDefinition>();
  const std::array<std::string_view, 4> texts{in.c_string(), in.c_string(), in.c_string(), in.c_string()};
  const auto& [name, label, description, category] = texts;
  ApplicationType type{TypeId{kFirstApplicationType + static_cast<uint32_t>(types_.size())},
                       std::string(name), (head.flags & kInstantFlag) != 0};
  type.defaults = {(head.flags & kDisabledFlag) == 0, (head.flags & kStackTraceFlag) != 0, head.threshold};
  bool is_valid = is_mapped(name, NameOf::kType) && !is_reserved_event_name(name) &&
                  head.field_count <= EventDefinition::kMaxFields;
  std::vector<std::array<std::string_view, 2>> names_and_labels;
  std::set<std::string_view> names;
  for (uint32_t at = 0; at < head.field_count && is_valid; at++) {
    const FieldKind kind = type.kinds.emplace_back(static_cast<FieldKind>(in.byte()));
    names_and_labels.push_back({in.c_string(), in.c_string()});
    const std::string_view field_name = names_and_labels.back()[0];
    is_valid = kind >= FieldKind::kInt64 && kind <= FieldKind::kAddress &&
               is_mapped(field_name, NameOf::kField) && names.insert(field_name).second;
  }
  if (!is_valid || !in.ok()) return Error{"the program has overwritten a type's definition"};

  std::vector<FieldDescriptor>& fields = fields_.emplace_back(leading_fields(type.is_instant));
  for (size_t at = 0; at < type.kinds.size(); at++)
    fields.push_back(field(names_and_labels[at][0], type.kinds[at], names_and_labels[at][1]));
  const std::vector<std::string_view> levels = split(category, "/");
  std::vector<Annotation> notes{
      annotation(TypeId::kLabel, {label}),
      annotation(TypeId::kCategory, levels.empty() ? split("Application", "/") : levels)};
  if (!description.empty()) notes.push_back(annotation(TypeId::kDescription, {description}));
  writer_.add_type({type.id,
                    keep(unused_name(type.name)),
                    TypeDescriptor::Kind::kEvent,
                    annotations_.emplace_back(std::move(notes)),
                    fields,
                    {}});
  definition_bytes_ += definition.size();
  return &types_.emplace(definition, std::move(type)).first->second;
}

}  // namespace nfr::jfr
