#pragma once

#include "jfr/consumer/chunk.hpp"

namespace nfr::consumer {

// Where the frames of one of nfr's chunks are in their modules' files. A frame's bytecodeIndex is its place:
// the number of its address among those of its function.
class CodeAddresses {
 public:
  explicit CodeAddresses(const Chunk& chunk);

  // Null if the chunk is of another tool, or of the first release.
  const Type* event_type() const { return type_; }
  // All of them, in the order of the file.
  void add_event(ByteSpan body);
  // 0 if it is not recorded.
  uint64_t find(uint64_t method, uint64_t place) const {
    const auto found = addresses_.find(key_of(method, place));
    return found != addresses_.end() ? found->second : 0;
  }
  // Equal only for the same place of the same method, in every file that nfr writes.
  static uint64_t key_of(uint64_t method, uint64_t place) { return method << 32 | (place & UINT32_MAX); }

 private:
  const Chunk& chunk_;
  const Type* type_;
  KeyMap<uint64_t> last_places_;
  KeyMap<uint64_t> addresses_;
};

// Samples share a stack wherever in its first function they were taken, and keep that frame's place
// themselves.
struct LeafPlaceField {
  // Empty for an event whose stack has the place.
  std::string_view name;
  // What the field holds beyond the place.
  uint64_t excess = 0;

  // A CPU sample may gain no field, so the key of its state holds the place.
  static LeafPlaceField of(const Type& event) {
    if (event.name == "jdk.ExecutionSample") return {"state", 1};
    return {event.name == "nfr.WallClockSample" && event.field("leafPlace") != nullptr ? "leafPlace" : ""};
  }
  uint64_t place_in(uint64_t value) const { return value > excess ? value - excess : 0; }
};

}  // namespace nfr::consumer
