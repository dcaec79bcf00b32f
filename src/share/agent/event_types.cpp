// Defining types, and the memory that the first one brings about.

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "agent/event_state.hpp"
#include "utilities/event_names.hpp"

namespace nfr::agent {

constinit EventMemory* g_events = nullptr;
constinit bool g_uses_cycle_counter = false;

namespace {

constexpr size_t kMaxTextLength = 1000;
constexpr uint32_t kNeverRecorded = 0;
constexpr uint16_t kNeverTraced = 0;

[[gnu::tls_model("initial-exec")]] constinit thread_local const char* t_error = "";

// Guarded by EventLock::kTypes.
constinit EventType* g_types = nullptr;
constinit bool g_has_tried_memory = false;

void open_memory() {
  if (std::exchange(g_has_tried_memory, true)) return;
  g_events = static_cast<EventMemory*>(agent_port::make_event_memory(sizeof(EventMemory)));
  if (g_events != nullptr) {
    g_uses_cycle_counter = agent_port::has_steady_cycle_counter();
    g_events->version = EventMemory::kVersion;
    g_events->word_size = sizeof(Address);
    g_events->uses_cycle_counter = g_uses_cycle_counter;
    g_events->magic = EventMemory::kMagic;
  }
  announce_events();
}

// Without a place to write to, it only counts.
class DefinitionWriter {
 public:
  explicit DefinitionWriter(char* out) : out_(out) {}

  void add(const void* bytes, size_t size) {
    if (out_ != nullptr && size > 0) std::memcpy(out_ + size_, bytes, size);
    size_ += size;
  }
  void add_text(std::string_view text) {
    add(text.data(), text.size());
    add("", 1);
  }
  void add_text(const char* text, const char* otherwise) {
    text = text != nullptr ? text : otherwise;
    add_text({text, static_cast<size_t>(std::find(text, text + kMaxTextLength, '\0') - text)});
  }
  size_t size() const { return size_; }

 private:
  char* out_;
  size_t size_ = 0;
};

struct Request {
  const char* name;
  std::span<const nfr_field> fields;
  nfr_event_options options;

  // Null if it can be defined.
  const char* refusal() const {
    char room[kEventNameRoom];
    char other_room[kEventNameRoom];
    if (name == nullptr || map_event_name(name, NameOf::kType, room).empty())
      return "a type's name needs 1 to 200 characters";
    if (is_reserved_event_name(name))
      return "names that start with jdk., java., nfr., profiler. or datadog. are reserved";
    if (fields.size() > EventDefinition::kMaxFields) return "a type has at most 900 fields";
    for (size_t at = 0; at < fields.size(); at++) {
      const std::string_view mapped =
          map_event_name(fields[at].name != nullptr ? fields[at].name : "", NameOf::kField, room);
      if (mapped.empty()) return "a field's name needs 1 to 200 characters";
      if (fields[at].kind < NFR_INT64 || fields[at].kind > NFR_ADDRESS)
        return "a field's kind is no nfr_kind";
      for (const nfr_field& earlier : fields.first(at)) {
        if (map_event_name(earlier.name, NameOf::kField, other_room) == mapped)
          return "two fields have the same name";
      }
    }
    return nullptr;
  }

  // A label is the name as it was given, unless there is one.
  size_t write(char* to) const {
    char room[kEventNameRoom];
    DefinitionWriter out(to);
    const EventDefinition head{options.threshold, options.flags, static_cast<uint32_t>(fields.size())};
    out.add(&head, sizeof head);
    out.add_text(map_event_name(name, NameOf::kType, room));
    out.add_text(options.label, name);
    out.add_text(options.description, "");
    out.add_text(options.category, "");
    for (size_t at = 0; at < fields.size(); at++) {
      const auto kind = static_cast<uint8_t>(fields[at].kind);
      out.add(&kind, 1);
      out.add_text(map_event_name(fields[at].name, NameOf::kField, room));
      out.add_text(options.field_labels != nullptr ? options.field_labels[at] : nullptr, fields[at].name);
    }
    return out.size();
  }
};

// A relative may have defined it already, and each of many forked children must not use up a place.
uint32_t find_shared(std::string_view definition) {
  const uint32_t count = std::min(g_events->type_count.load(), EventMemory::kMaxTypes);
  for (uint32_t index = 0; index < count; index++) {
    const EventSwitch& known = g_events->switches[index];
    const size_t start = known.definition_size == definition.size() ? known.definition_start : SIZE_MAX;
    if (start <= sizeof g_events->definitions - definition.size() &&
        definition == std::string_view(g_events->definitions + start, definition.size()))
      return index;
  }
  return EventMemory::kMaxTypes;
}

// False if there is no room.
bool share(EventType& type, const nfr_event_options& options) {
  constexpr size_t kRoom = sizeof g_events->definitions;
  const auto size = static_cast<uint32_t>(type.definition.size());
  uint32_t index = find_shared(type.definition);
  if (index == EventMemory::kMaxTypes) {
    if (g_events->type_count >= EventMemory::kMaxTypes || g_events->definitions_size > kRoom - size)
      return false;
    const uint32_t start = g_events->definitions_size.fetch_add(size);
    index = g_events->type_count.fetch_add(1);
    if (index >= EventMemory::kMaxTypes || start > kRoom - size) return false;
    std::memcpy(g_events->definitions + start, type.definition.data(), size);
    EventSwitch& shared = g_events->switches[index];
    // The recorder does the same once it has seen the type, but the first events must not wait for that.
    const EventTypeSettings defaults{(options.flags & NFR_DISABLED) == 0,
                                     (options.flags & NFR_STACK_TRACE) != 0, options.threshold};
    shared.set(g_events->rules.resolve(type.name, defaults), g_events->ticks_per_millisecond);
    shared.definition_start = start;
    shared.definition_size = size;
  }
  type.shared = &g_events->switches[index];
  type.index = static_cast<uint16_t>(index);
  type.recorded = reinterpret_cast<const uint32_t*>(&type.shared->flags);
  return true;
}

EventType* make_type(const Request& request) {
  const size_t size = request.write(nullptr);
  auto* type = static_cast<EventType*>(std::calloc(1, sizeof(EventType) + size + request.fields.size()));
  if (type == nullptr) return nullptr;
  auto* definition = reinterpret_cast<char*>(type + 1);
  auto* forms = reinterpret_cast<uint8_t*>(definition + size);
  request.write(definition);
  for (size_t at = 0; at < request.fields.size(); at++) {
    const nfr_kind kind = request.fields[at].kind;
    forms[at] = kind == NFR_STRING                             ? NFR_STRING
                : kind == NFR_DOUBLE || kind == NFR_PERCENTAGE ? NFR_DOUBLE
                                                               : NFR_INT64;
  }
  type->recorded = &kNeverRecorded;
  type->traced = &kNeverTraced;
  type->field_count = static_cast<uint16_t>(request.fields.size());
  type->is_instant = (request.options.flags & NFR_INSTANT) != 0;
  type->forms = forms;
  type->name = definition + sizeof(EventDefinition);
  type->definition = {definition, size};
  return type;
}

EventType* refuse_type(EventType* type, const char* cause) {
  std::free(type);
  set_error(cause);
  return nullptr;
}

EventType* define(const Request& request) {
  if (const char* cause = request.refusal()) return refuse_type(nullptr, cause);
  EventType* type = make_type(request);
  if (type == nullptr) return refuse_type(nullptr, "there is no memory");
  const EventGuard guard(agent_port::EventLock::kTypes);
  for (EventType* known = g_types; known != nullptr; known = known->next) {
    if (std::strcmp(known->name, type->name) != 0) continue;
    if (known->definition != type->definition)
      return refuse_type(type, "a type of that name has been defined differently");
    std::free(type);
    return known;
  }
  open_memory();
  if (g_events != nullptr && !share(*type, request.options))
    return refuse_type(type, "there are too many types");
  type->next = std::exchange(g_types, type);
  return type;
}

}  // namespace

void set_error(const char* cause) { t_error = cause; }

void announce_events() {
  const EventGuard guard(agent_port::EventLock::kTypes);
  // The wait gives the first events their settings, and lets them outlive a process that ends at once.
  if (g_has_tried_memory)
    agent_port::call_about_events([] { return g_events == nullptr || g_events->heartbeat != 0; });
}

}  // namespace nfr::agent

NFR_API nfr_event_type* nfr_define_with(const char* name, const nfr_field* fields, size_t count,
                                        const nfr_event_options* options) {
  using namespace nfr::agent;
  const int saved_errno = errno;
  EventType* type =
      fields == nullptr && count > 0
          ? refuse_type(nullptr, "the fields are null")
          : define({name, {fields, count}, options != nullptr ? *options : nfr_event_options{}});
  errno = saved_errno;
  return type;
}

NFR_API nfr_event_type* nfr_define(const char* name, const nfr_field* fields, size_t count) {
  return nfr_define_with(name, fields, count, nullptr);
}

NFR_API const char* nfr_error() { return nfr::agent::t_error; }
