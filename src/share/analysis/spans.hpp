#pragma once

#include <set>

#include "analysis/filter.hpp"
#include "jfr/consumer/recording.hpp"

namespace nfr::analysis {

// An event with a duration, or a NAME_start event together with its NAME_done.
struct Span {
  Nanos start = 0;
  Nanos duration = 0;
  // Places in SpanReader's types and threads.
  uint32_t type = 0;
  uint32_t thread = 0;
  // What the request's `describe` has made of it.
  std::string text;
  // It came from an event without a duration.
  bool is_instant = false;

  Nanos end() const { return consumer::wrapping_add(start, duration); }
};

struct SpanRequest {
  // Globs between commas, as for --events. Empty for the program's own events.
  std::string types;
  Filter filter;
  bool with_instants = false;
  // Runs on any thread. Nothing leaves the event out. A pair has its start's text, or else its end's.
  std::function<std::optional<std::string>(const consumer::Datum& event)> describe;
};

// A field's value as it is compared and shown.
std::string text_of_field(const consumer::Datum& value);
// Those that a type has besides its time, thread and stack.
std::span<const consumer::Field> own_fields(const consumer::Type& type);

class SpanReader {
 public:
  struct Type {
    std::string name;
    // What the recording has left out of it: events shorter than this, and by a throttle.
    Nanos threshold = 0;
    uint64_t throttled = 0;
    // Starts without an end, and ends without a start.
    uint64_t unpaired = 0;
  };

  // Within a thread, spans come in the order in which they end.
  SpanReader(SpanRequest request, std::function<void(Span&)> sink)
      : request_(std::move(request)), sink_(std::move(sink)) {}
  SpanReader(const SpanReader&) = delete;

  // As a consumer::ChunkVisitor.
  Result<consumer::Merge> read(const consumer::Chunk& chunk);

  const std::vector<Type>& types() const { return types_; }
  const std::vector<ThreadIdentity>& threads() const { return threads_; }
  // The names of all types that could have been asked for, for suggestions.
  const std::set<std::string>& known_names() const { return known_names_; }
  // Of all types.
  int64_t lost_events() const { return lost_events_; }

 private:
  struct Part;
  struct Begun {
    Nanos start;
    std::optional<std::string> text;
  };

  uint32_t place_type(const std::string& name);
  void merge(Part& part);

  const SpanRequest request_;
  const std::function<void(Span&)> sink_;
  std::vector<Type> types_;
  std::vector<ThreadIdentity> threads_;
  std::map<ThreadIdentity::Key, uint32_t> thread_places_;
  // By type, process and first field.
  std::map<std::tuple<uint32_t, int64_t, std::string>, Begun> begun_;
  std::set<std::string> known_names_;
  int64_t lost_events_ = 0;
};

}  // namespace nfr::analysis
