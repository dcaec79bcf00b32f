#pragma once

#include "transport/ring.hpp"
#include "utilities/bytes.hpp"

namespace nfr {

// The agent's end of a ring. Any thread may write, in a signal handler too; nothing ever waits.
class RingWriter {
 public:
  constexpr RingWriter() = default;
  RingWriter(void* memory, size_t size)
      : control_(static_cast<RingControl*>(memory)), capacity_(size - RingControl::kSize) {}

  // Makes zeroed memory an empty ring.
  void format(Nanos interval) const {
    control_->magic = RingControl::kMagic;
    control_->version = RingControl::kVersion;
    control_->word_size = sizeof(Address);
    control_->interval = interval;
  }

  RingControl* control() const { return control_; }
  size_t capacity() const { return capacity_; }
  size_t used() const {
    return RingCursors::unpack(control_->cursors.load(std::memory_order_relaxed)).used(capacity_);
  }

  // A zeroed record with `extra` bytes behind it, which the caller must commit. Null, and counted as
  // lost, when the ring is full. Samples leave a little room for the records that explain them, and the hooks
  // leave room for samples.
  template <typename Record>
  Record* reserve(size_t extra = 0) const {
    constexpr RecordKind kKind = Record::kKind;
    constexpr bool kIsOfSample = kKind == RecordKind::kSample || kKind >= RecordKind::kCode;
    const size_t spare = kIsOfSample ? capacity_ / 32 : kKind >= RecordKind::kAllocation ? capacity_ / 8 : 0;
    RecordHeader* header = reserve_bytes(sizeof(RecordHeader) + sizeof(Record) + extra, spare);
    return header == nullptr ? nullptr : reinterpret_cast<Record*>(header + 1);
  }

  template <typename Record>
  static void commit(Record* record) {
    (reinterpret_cast<RecordHeader*>(record) - 1)->kind.store(Record::kKind, std::memory_order_release);
  }

 private:
  RecordHeader* header_at(size_t offset) const {
    return reinterpret_cast<RecordHeader*>(reinterpret_cast<char*>(control_) + RingControl::kSize + offset);
  }

  RecordHeader* reserve_bytes(size_t bytes, size_t spare) const {
    const auto size = static_cast<uint32_t>(align_up(bytes, RecordHeader::kAlignment));
    uint64_t word = control_->cursors.load(std::memory_order_relaxed);
    for (;;) {
      const RingCursors now = RingCursors::unpack(word);
      // The program may have written over them.
      if (now.write >= capacity_ || now.read >= capacity_ || now.write % RecordHeader::kAlignment != 0) break;
      const bool wraps = now.write + size >= capacity_;
      const size_t skipped = wraps ? capacity_ - now.write : 0;
      if (now.used(capacity_) + skipped + size + spare >= capacity_) break;

      const uint32_t start = wraps ? 0 : now.write;
      const uint64_t next = RingCursors{start + size, now.read}.pack();
      if (!control_->cursors.compare_exchange_weak(word, next, std::memory_order_acquire)) continue;
      if (wraps) header_at(now.write)->kind.store(RecordKind::kPadding, std::memory_order_release);
      header_at(start)->size.store(size, std::memory_order_relaxed);
      return header_at(start);
    }
    control_->lost_bytes.fetch_add(size, std::memory_order_relaxed);
    return nullptr;
  }

  RingControl* control_ = nullptr;
  size_t capacity_ = 0;
};

}  // namespace nfr
