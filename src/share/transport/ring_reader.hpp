#pragma once

#include <functional>
#include <span>

#include "transport/ring.hpp"
#include "utilities/bytes.hpp"
#include "utilities/result.hpp"

namespace nfr {

struct RingLoss {
  uint64_t bytes = 0;
  // Of the samples among them, as far as the agent counted it.
  Nanos cpu_time = 0;
  // The ring held something that no agent writes.
  bool damaged = false;
};

// The recorder's end of a ring. It trusts nothing in it: the program can write anything at any time.
class RingReader {
 public:
  // The bytes may change under the visitor, which must copy whatever it checks.
  using Visitor = std::function<void(RecordKind, ByteSpan)>;
  enum class Writers { kRunning, kGone };

  static Result<RingReader> open(std::span<uint8_t> memory);

  // Visits the finished records in order, and returns how full the ring was, from 0 to 1.
  // Once the writers are gone it also steps over the records that they left unfinished.
  double drain(const Visitor& visit, Writers writers);
  // What was lost since the last call.
  RingLoss take_loss();

  void set_interval(Nanos interval) { control_->interval.store(interval, std::memory_order_relaxed); }
  void close() { control_->closed.store(1, std::memory_order_relaxed); }

  BriefChildren& brief_children() { return control_->brief_children; }
  HookControl& hooks() { return control_->hooks; }
  // Empty unless the agent has hooks.
  std::span<const uint8_t> heap_slots() const { return heap_slots_; }

  bool welcomes_timers() const { return control_->welcomes_timers != 0; }
  // Before a timer is started. If it is false, none may be.
  bool begin_timers(uint32_t tag) {
    control_->timer_tag = tag;
    control_->has_timers = 1;
    return welcomes_timers();
  }
  void end_timers() { control_->has_timers = 0; }

 private:
  explicit RingReader(std::span<uint8_t> memory);

  void release_to(uint32_t offset);
  void discard_all(RingCursors cursors, Writers writers);

  RingControl* control_;
  std::span<const uint8_t> heap_slots_;
  std::span<uint8_t> records_;
  uint32_t read_ = 0;
  RingLoss loss_;
  uint64_t reported_bytes_ = 0;
  Nanos reported_cpu_time_ = 0;
};

}  // namespace nfr
