#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "transport/event_memory.hpp"
#include "utilities/bytes.hpp"
#include "utilities/result.hpp"

namespace nfr {

// The recorder's end of an EventMemory. It trusts nothing in it: the program can write anything at any time.
class EventReader {
 public:
  struct Writer {
    ProcessId process = 0;
    ThreadId thread = 0;
    std::string name;
  };

  struct Visitor {
    // Whether a process can write no more. Asked of those that hold a block without using it.
    std::function<bool(ProcessId)> has_ended;
    // A copy of whole records of one thread. They come in that thread's order.
    std::function<void(const Writer&, ByteSpan)> on_records;
  };

  struct Loss {
    uint64_t events = 0;
    uint64_t bytes = 0;
    bool is_damaged = false;
  };

  // Empty while the program is still setting it up.
  static Result<std::optional<EventReader>> open(EventMemory& memory);

  EventMemory& memory() { return *memory_; }

  enum class Turn { kOurs, kNewlyOurs, kAnothers };
  // Only one recorder reads at a time. Call this often; after kNewlyOurs the switches need setting.
  Turn take_turn(uint64_t token, Nanos now);
  // Turns all types off, if it is still our turn.
  void leave(uint64_t token);

  // Empty if there is no such type yet.
  std::string definition_of(uint32_t index) const;
  uint32_t type_count() const { return std::min(memory_->type_count.load(), EventMemory::kMaxTypes); }

  // Reads until about `budget` bytes are done, and returns how many were.
  size_t drain(const Visitor& visitor, size_t budget);
  // What was lost since the last call.
  Loss take_loss();

 private:
  explicit EventReader(EventMemory& memory) : memory_(&memory) {}

  size_t read_block(uint32_t index, const Visitor& visitor);
  void free_blocks(uint32_t index, uint32_t run);

  EventMemory* memory_;
  std::vector<uint8_t> copy_;
  bool is_damaged_ = false;
  std::optional<Nanos> last_turn_;
};

}  // namespace nfr
