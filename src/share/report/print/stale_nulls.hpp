#pragma once

#include <map>

#include "jfr/consumer/chunk.hpp"

namespace nfr::report {

// `print` promises the JDK's values, and the JDK remembers the latest constant of each field of each event
// type. Where a chunk ends on a key that it does not define, that field therefore stays null in the next
// chunk, until an event has another key there. Views do not follow it in this.
class StaleNulls {
 public:
  // For each chunk in turn.
  void begin_chunk(const consumer::Chunk& chunk);
  // The event's body, or a copy with those keys made null.
  ByteSpan apply(ByteSpan body) const {
    const auto copy = copies_.find(body.data());
    return copy == copies_.end() ? body : as_bytes(copy->second);
  }

 private:
  void copy_if_stale(const consumer::Type& type, ByteSpan body);
  void note_undefined_keys(const consumer::Chunk& chunk, const consumer::Type& type, ByteSpan body);

  uint64_t run_ = 0;
  std::shared_ptr<const consumer::Metadata> metadata_;
  std::map<const consumer::Field*, uint64_t> stale_keys_;
  std::map<const uint8_t*, std::string> copies_;
};

}  // namespace nfr::report
