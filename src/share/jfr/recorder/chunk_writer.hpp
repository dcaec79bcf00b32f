#pragma once

#include "jfr/metadata/types.hpp"
#include "jfr/recorder/chunk_store.hpp"
#include "jfr/recorder/constants.hpp"
#include "jfr/recorder/settings.hpp"
#include "runtime/system_clock.hpp"

namespace nfr::jfr {

// Gathers events and hands them to a store. After every flush the chunk is complete and self-contained.
// All times are readings of its clock.
class ChunkWriter {
 public:
  ChunkWriter(ChunkStore& store, const Settings& settings, const Clock& clock = system_clock());

  void begin_chunk(Nanos now);

  // Does nothing if the event is turned off.
  template <typename Event>
  void write(Nanos time, const Event& event) {
    write_as(Event::kType, time, event);
  }
  // For another type with the same fields.
  template <typename Event>
  void write_as(TypeId type, Nanos time, const Event& event) {
    if (!settings_[type].enabled) return;
    event.write(begin_event(type, time));
    put_record(events_, body_);
    samples_ += type == TypeId::kExecutionSample ? 1 : 0;
  }

  // For the program's own types. What a descriptor points to must outlive the writer.
  void add_type(const TypeDescriptor& type);
  // The caller appends the fields that follow the start time, and then may end the event.
  std::string& begin_event(TypeId type, Nanos time) {
    body_.clear();
    put_varint(body_, static_cast<uint32_t>(type));
    put_value(body_, ticks(time));
    return body_;
  }
  void end_application_event() {
    put_record(events_, body_);
    application_events_++;
  }

  struct Unflushed {
    uint64_t bytes;
    uint64_t samples;
    uint64_t application_events;
  };
  Unflushed unflushed() {
    return {events_.size() + constants_.unwritten_size(), samples_, application_events_};
  }

  // After a failure what was unflushed is gone, and the chunk can only be ended.
  Status flush(Nanos now, bool is_last = false);
  Status end_chunk() { return store_.close_chunk(); }

  Constants& constants() { return constants_; }
  // Changes with each chunk, so that whoever keeps keys knows to ask again.
  uint64_t chunk_number() const { return chunk_number_; }
  uint64_t chunk_size() { return header_.size + unflushed().bytes; }
  Nanos chunk_start() const { return origin_ + header_.start_ticks; }
  Nanos since_epoch(Nanos time) const { return origin_since_epoch_ + ticks(time); }

 private:
  void release_buffers();
  // One origin for all chunks: the JDK converts every time with the first chunk's clock.
  int64_t ticks(Nanos time) const { return time > origin_ ? time - origin_ : 0; }

  ChunkStore& store_;
  const Settings& settings_;
  Nanos origin_;
  Nanos origin_since_epoch_;
  std::vector<TypeDescriptor> types_;
  // Empty once a type has been added.
  std::string metadata_;
  Constants constants_;
  ChunkHeader header_;
  uint64_t chunk_number_ = 0;
  std::string events_;
  uint64_t samples_ = 0;
  uint64_t application_events_ = 0;
  std::string body_;
};

}  // namespace nfr::jfr
