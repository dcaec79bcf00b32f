#pragma once

#include <deque>
#include <map>

#include "jfr/recorder/per_chunk.hpp"
#include "transport/event_memory.hpp"

namespace nfr::jfr {

// As nfr_kind numbers them.
enum class FieldKind : uint8_t {
  kInt64 = 1,
  kUint64,
  kDouble,
  kBool,
  kString,
  kDuration,
  kBytes,
  kPercentage,
  kAddress
};

struct ApplicationType {
  TypeId id{};
  // What settings go by. The recording has a number behind it if another process has defined it differently.
  std::string name;
  bool is_instant = false;
  std::vector<FieldKind> kinds;
  EventTypeSettings defaults;

  EventTypeSettings settings;
  PerChunk<bool> has_written_settings;
  // The longest event since someone last asked, or -1.
  Nanos longest = -1;
};

// The types that the recorded programs have defined. An id never changes its meaning.
class ApplicationTypes {
 public:
  explicit ApplicationTypes(ChunkWriter& writer) : writer_(writer) {}

  // Of an EventDefinition, which is untrusted. It stays where it is.
  Result<ApplicationType*> define(const std::string& definition);
  // By definition.
  std::map<std::string, ApplicationType>& all() { return types_; }

 private:
  std::string_view keep(std::string_view text) { return texts_.emplace_back(text); }
  Annotation annotation(TypeId type, std::vector<std::string_view> values);
  FieldDescriptor field(std::string_view name, FieldKind kind, std::string_view label);
  std::string unused_name(const std::string& name);

  ChunkWriter& writer_;
  std::map<std::string, ApplicationType> types_;
  std::map<std::string, int> uses_of_names_;
  size_t definition_bytes_ = 0;
  // What the descriptors point to.
  std::deque<std::string> texts_;
  std::deque<std::vector<std::string_view>> values_;
  std::deque<std::vector<Annotation>> annotations_;
  std::deque<std::vector<FieldDescriptor>> fields_;
};

}  // namespace nfr::jfr
