#pragma once

#include "jfr/recorder/chunk_store.hpp"
#include "jfr/recorder/constants.hpp"
#include "jfr/recorder/settings.hpp"

namespace nfr::jfr {

// Gathers events and hands them to a store. After every flush the chunk is complete and self-contained.
// All times are readings of os::monotonic_time().
class ChunkWriter {
 public:
  ChunkWriter(ChunkStore& store, const Settings& settings);

  void begin_chunk(Nanos now);

  // Does nothing if the event is turned off.
  template <typename Event>
  void write(Nanos time, const Event& event) {
    if (!settings_[Event::kType].enabled) return;
    body_.clear();
    put_varint(body_, static_cast<uint32_t>(Event::kType));
    put_value(body_, ticks(time));
    event.write(body_);
    put_record(events_, body_);
    samples_ += Event::kType == TypeId::kExecutionSample ? 1 : 0;
  }

  struct Unflushed {
    uint64_t bytes;
    uint64_t samples;
  };
  Unflushed unflushed() { return {events_.size() + constants_.unwritten_size(), samples_}; }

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
  // One origin for all chunks: the JDK converts every time with the first chunk's clock.
  int64_t ticks(Nanos time) const { return time > origin_ ? time - origin_ : 0; }

  ChunkStore& store_;
  const Settings& settings_;
  Nanos origin_;
  Nanos origin_since_epoch_;
  std::string metadata_;
  Constants constants_;
  ChunkHeader header_;
  uint64_t chunk_number_ = 0;
  std::string events_;
  uint64_t samples_ = 0;
  std::string body_;
};

}  // namespace nfr::jfr
