#pragma once

#include <map>

#include "jfr/consumer/datum.hpp"

namespace nfr::report {

// `print` promises the JDK's values, and the JDK keeps the latest constant of each field of each event type,
// from one chunk to the next, until an event has another key there. That shows where a JVM has left the key
// undefined in one of the two chunks. Views do not follow it in this.
class CarriedFields {
 public:
  // For each chunk in turn.
  void begin_chunk(const consumer::Chunk& chunk);
  // What to show in place of some fields of the event whose body starts there.
  std::span<const consumer::Datum> of(const uint8_t* body) const {
    const auto found = substitutes_.find(body);
    return found == substitutes_.end() ? std::span<const consumer::Datum>() : found->second;
  }

 private:
  // A chunk of only the last event of each type.
  struct Remnant {
    std::string bytes;
    Result<consumer::Chunk> chunk = Error{};
  };
  struct Carried {
    uint64_t key;
    consumer::Datum value;
    std::shared_ptr<const Remnant> owner;
  };

  void follow(const consumer::Chunk& chunk, const consumer::Type& type, ByteSpan body);
  void carry_from(const consumer::Chunk& chunk, std::span<const uint8_t* const> last_bodies);

  uint64_t run_ = 0;
  std::shared_ptr<const consumer::Metadata> metadata_;
  std::map<const consumer::Field*, Carried> carried_;
  std::map<const uint8_t*, std::vector<consumer::Datum>> substitutes_;
  // Keeps alive what the substitutes point into.
  std::map<const consumer::Field*, Carried> earlier_;
};

}  // namespace nfr::report
