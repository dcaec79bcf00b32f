#include "transport/ring_reader.hpp"

#include <algorithm>

namespace nfr {
namespace {

constexpr size_t kMinRingSize = 4096;
constexpr size_t kMaxRingSize = size_t{1} << 30;
// Bounds the retries that a program can force by writing to the cursors.
constexpr int kAttempts = 1000;

}  // namespace

Result<RingReader> RingReader::open(std::span<uint8_t> memory) {
  const auto* control = reinterpret_cast<const RingControl*>(memory.data());
  if (memory.size() < kMinRingSize || memory.size() > kMaxRingSize ||
      memory.size() % RecordHeader::kAlignment != 0 || control->magic != RingControl::kMagic) {
    return Error{"its agent sent something that is not a ring"};
  }
  if (control->version != RingControl::kVersion || control->word_size != sizeof(Address)) {
    return Error{"its libnfr belongs to another build of nfr"};
  }
  return RingReader(memory);
}

RingReader::RingReader(std::span<uint8_t> memory)
    : control_(reinterpret_cast<RingControl*>(memory.data())),
      heap_slots_(memory.last(
          control_->hooks.has_hooks != 0 ? memory.size() / (64 * HookControl::kHeapShare) * 64 : 0)),
      records_(memory.subspan(RingControl::kSize, memory.size() - RingControl::kSize - heap_slots_.size())) {}

double RingReader::drain(const Visitor& visit, Writers writers) {
  const size_t capacity = records_.size();
  double fullness = 0;
  // At most one lap, or a program that writes as fast as this reads would starve the others.
  for (size_t budget = capacity; budget > 0;) {
    const RingCursors cursors = RingCursors::unpack(control_->cursors.load(std::memory_order_acquire));
    if (cursors.read != read_ || cursors.write >= capacity) {
      discard_all(cursors, Writers::kRunning);
      break;
    }
    if (cursors.write == read_) break;
    fullness =
        std::max(fullness, static_cast<double>(cursors.used(capacity)) / static_cast<double>(capacity));

    auto* header = reinterpret_cast<RecordHeader*>(&records_[read_]);
    const RecordKind kind = header->kind.load(std::memory_order_acquire);
    if (kind == RecordKind::kUnfinished && writers == Writers::kRunning) break;
    if (kind == RecordKind::kPadding && cursors.write < read_) {
      header->kind.store(RecordKind::kUnfinished, std::memory_order_relaxed);
      budget -= std::min(budget, capacity - read_);
      release_to(0);
      continue;
    }

    const uint32_t size = header->size.load(std::memory_order_relaxed);
    const size_t room = cursors.write > read_ ? cursors.write - read_ : capacity - read_ - 1;
    if (size < sizeof(RecordHeader) || size % RecordHeader::kAlignment != 0 || size > room) {
      discard_all(cursors, kind == RecordKind::kUnfinished ? Writers::kGone : Writers::kRunning);
      break;
    }
    const std::span<uint8_t> record = records_.subspan(read_, size);
    if (kind == RecordKind::kUnfinished) {
      loss_.bytes += size;
    } else {
      visit(kind, record.subspan(sizeof(RecordHeader)));
    }
    std::ranges::fill(record, uint8_t{0});
    budget -= std::min<size_t>(budget, size);
    release_to(read_ + size);
  }
  return fullness;
}

void RingReader::release_to(uint32_t offset) {
  uint64_t word = control_->cursors.load(std::memory_order_relaxed);
  for (int attempt = 0; attempt < kAttempts; attempt++) {
    const uint32_t write = RingCursors::unpack(word).write;
    const RingCursors next = write == offset ? RingCursors{0, 0} : RingCursors{write, offset};
    if (control_->cursors.compare_exchange_strong(word, next.pack(), std::memory_order_release)) {
      read_ = next.read;
      return;
    }
  }
}

// Without a record's size there is no finding the next one.
void RingReader::discard_all(RingCursors cursors, Writers writers) {
  const bool plausible = cursors.read == read_ && cursors.write < records_.size();
  loss_.bytes += plausible ? cursors.used(records_.size()) : sizeof(RecordHeader);
  if (writers == Writers::kRunning) {
    loss_.damaged = true;
    std::ranges::fill(records_, uint8_t{0});
  }
  control_->cursors.store(0, std::memory_order_release);
  read_ = 0;
}

RingLoss RingReader::take_loss() {
  const uint64_t bytes = control_->lost_bytes.load(std::memory_order_relaxed);
  const Nanos cpu_time = control_->lost_cpu_time.load(std::memory_order_relaxed);
  RingLoss loss = std::exchange(loss_, {});
  const uint64_t new_bytes = bytes - std::exchange(reported_bytes_, bytes);
  const uint64_t new_time =
      static_cast<uint64_t>(cpu_time) - static_cast<uint64_t>(std::exchange(reported_cpu_time_, cpu_time));
  constexpr uint64_t kImplausible = uint64_t{1} << 48;
  if (new_bytes >= kImplausible || new_time >= kImplausible) {
    loss.damaged = true;
    return loss;
  }
  loss.bytes += new_bytes;
  loss.cpu_time = static_cast<Nanos>(new_time);
  return loss;
}

}  // namespace nfr
