#include "jfr/sources/hooks/heap_ledger.hpp"

#include <bit>
#include <cmath>

namespace nfr::jfr {
namespace {

// Blocks are grouped by age, in steps that double from this one on.
constexpr Nanos kFirstAgeStep = 125 * kMillisecond;
// A block may be in its slot a little before its sample has been read.
constexpr Nanos kSampleDelay = kSecond;
constexpr uint64_t kMaxBlockSize = uint64_t{1} << 44;

// The main thread may have ended.
SharedThreadLabel main_thread_of(const RecordedProcess& process) {
  const auto main = process.threads.find(process.id);
  if (main != process.threads.end()) return main->second.label;
  return std::make_shared<ThreadLabel>(process.program.name, process.id, process.program.name, process.id);
}

}  // namespace

struct HeapLedger::Site {
  StackId stack;
  double bytes = 0;
  double blocks = 0;
  int64_t samples = 0;
  Nanos oldest = 0;
  Nanos youngest = kForever;
};

double sampling_chance(uint64_t size, double sample_bytes) {
  return -std::expm1(-static_cast<double>(size) / sample_bytes);
}

HeapLedger::HeapLedger(std::shared_ptr<const HeapLedger> parent) {
  // A program may fork and leave, again and again.
  constexpr size_t kMaxAncestors = 8;
  if (parent == nullptr || parent->ancestors_ >= kMaxAncestors) return;
  ancestors_ = parent->ancestors_ + 1;
  parent_ = std::move(parent);
}

void HeapLedger::add(uint32_t slot, uint32_t serial, StackId stack) {
  if (slot >= blocks_.size()) blocks_.resize(slot + 1);
  blocks_[slot] = {serial, std::move(stack)};
}

StackId HeapLedger::stack_of(size_t slot, uint32_t serial) const {
  for (const HeapLedger* ledger = this; ledger != nullptr; ledger = ledger->parent_.get()) {
    if (slot < ledger->blocks_.size() && ledger->blocks_[slot].serial == serial)
      return ledger->blocks_[slot].stack;
  }
  return nullptr;
}

bool HeapLedger::owns_inherited_blocks() const {
  for (const HeapLedger* ancestor = parent_.get(); ancestor != nullptr; ancestor = ancestor->parent_.get()) {
    if (!ancestor->has_ended_) return false;
  }
  return true;
}

std::vector<HeapLedger::Site> HeapLedger::read_sites(std::span<const HeapSlot> slots,
                                                     const Moment& moment) const {
  const bool has_inherited = owns_inherited_blocks();
  std::map<std::pair<const Stack*, int>, Site> sites;
  for (size_t index = 0; index < slots.size(); index++) {
    const HeapSlot& slot = slots[index];
    const uint32_t serial = slot.serial.load(std::memory_order_acquire);
    const Nanos time = std::clamp<Nanos>(slot.time, 0, kForever / 2) - moment.clock_offset;
    const uint64_t size = slot.size, live_size = slot.live_size;
    const double sample_bytes = slot.sample_bytes;
    std::atomic_thread_fence(std::memory_order_acquire);
    const bool is_sound = size > 0 && size < kMaxBlockSize && live_size < kMaxBlockSize &&
                          sample_bytes >= 1 && sample_bytes < kMaxBlockSize;
    if (serial == 0 || slot.serial.load(std::memory_order_relaxed) != serial || !is_sound) continue;
    const Nanos age = std::max<Nanos>(moment.time - time, 0);
    StackId stack = stack_of(index, serial);
    if (time < moment.process_start ? !has_inherited
                                    : stack == nullptr && age < kSampleDelay && moment.end.empty())
      continue;

    Site& site = sites[{stack.get(), std::bit_width(static_cast<uint64_t>(age / kFirstAgeStep))}];
    const double chance = sampling_chance(size, sample_bytes);
    site = {std::move(stack),           site.bytes + static_cast<double>(live_size) / chance,
            site.blocks + 1 / chance,   site.samples + 1,
            std::max(site.oldest, age), std::min(site.youngest, age)};
  }
  std::vector<Site> list;
  list.reserve(sites.size());
  for (auto& [key, site] : sites) list.push_back(std::move(site));
  return list;
}

// The summary comes last. Without it a reader ignores the rest, so a recorder that is killed leaves no half
// of a heap.
void HeapLedger::write_snapshot(std::span<const HeapSlot> slots, RecordedProcess& process,
                                const Moment& moment, Pipeline& pipeline) {
  const std::vector<Site> sites = read_sites(slots, moment);
  if (sites.empty() && !has_written_ && !process.is_root && moment.problem.empty()) return;
  has_written_ = !sites.empty();
  struct Snapshot {
    SharedThreadLabel thread;
    std::string program, end, problem;
    events::HeapSummary summary;
    size_t unwritten;
  };
  const auto snapshot =
      std::make_shared<Snapshot>(Snapshot{main_thread_of(process),
                                          process.program.name,
                                          std::string(moment.end),
                                          std::string(moment.problem),
                                          {.pid = process.id,
                                           .tracked = moment.time - std::min(tracked_since_, moment.time),
                                           .sample_bytes = moment.sample_bytes},
                                          sites.size() + 1});
  const auto count_written = [&writer = pipeline.writer, snapshot, time = moment.time] {
    if (--snapshot->unwritten > 0) return;
    events::HeapSummary& summary = snapshot->summary;
    summary.event_thread = snapshot->thread->key(writer);
    summary.program = snapshot->program;
    summary.end = snapshot->end;
    summary.problem = snapshot->problem;
    writer.write(time, summary);
  };
  for (const Site& site : sites) {
    const events::LiveHeap row{.bytes = std::llround(site.bytes),
                               .blocks = std::llround(site.blocks),
                               .samples = site.samples,
                               .oldest = site.oldest,
                               .youngest = site.youngest};
    snapshot->summary.bytes += row.bytes;
    snapshot->summary.blocks += row.blocks;
    snapshot->summary.tracked = std::max(snapshot->summary.tracked, site.oldest);
    const auto write = [&writer = pipeline.writer, snapshot, count_written, row,
                        time = moment.time](PoolKey stack) {
      events::LiveHeap event = row;
      event.event_thread = snapshot->thread->key(writer);
      event.stack_trace = stack;
      writer.write(time, event);
      count_written();
    };
    if (site.stack == nullptr) {
      write(PoolKey::kNull);
    } else {
      pipeline.stacks.with_keys(site.stack, LeafPlace::kInStack,
                                [write](const Stack&, const StackKeys& keys) { write(keys.stack); });
    }
  }
  count_written();
}

std::shared_ptr<HeapLedger> HeapLedgers::open(uint64_t id, uint64_t parent_id) {
  if (ledgers_.size() >= size_to_prune_at_) {
    std::erase_if(ledgers_, [](const auto& entry) { return entry.second.expired(); });
    size_to_prune_at_ = 2 * ledgers_.size() + 16;
  }
  const auto parent = ledgers_.find(parent_id);
  auto ledger = std::make_shared<HeapLedger>(parent != ledgers_.end() ? parent->second.lock() : nullptr);
  ledgers_[id] = ledger;
  return ledger;
}

void HeapLedgers::keep_for_children(std::shared_ptr<HeapLedger> ended) {
  constexpr size_t kKept = 4;
  ended_.push_back(std::move(ended));
  if (ended_.size() > kKept) ended_.pop_front();
}

void write_unseen_heap(ChunkWriter& writer, const RecordedProcess& process, Nanos now,
                       std::string_view problem) {
  writer.write(now, events::HeapSummary{.event_thread = main_thread_of(process)->key(writer),
                                        .pid = process.id,
                                        .program = process.program.name,
                                        .problem = problem});
}

}  // namespace nfr::jfr
