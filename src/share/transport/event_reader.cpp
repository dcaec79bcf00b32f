#include "transport/event_reader.hpp"

#include <bit>
#include <utility>

namespace nfr {
namespace {

// A recorder that has not looked for this long has gone, or records nothing.
constexpr Nanos kTurnLapses = 3 * kSecond;

template <typename T>
T read_once(const T& shared) {
  return *static_cast<const volatile T*>(&shared);
}

}  // namespace

Result<std::optional<EventReader>> EventReader::open(EventMemory& memory) {
  const uint32_t magic = memory.magic;
  if (magic == 0) return std::optional<EventReader>();
  if (magic != EventMemory::kMagic || memory.version != EventMemory::kVersion ||
      memory.word_size != sizeof(Address))
    return Error{"its libnfr belongs to another build of nfr"};
  return std::optional(EventReader(memory));
}

EventReader::Turn EventReader::take_turn(uint64_t token, Nanos now) {
  uint64_t reader = memory_->reader;
  // Another recorder would have waited for the turn to lapse.
  if (reader != token && last_turn_ && now - *last_turn_ < kTurnLapses / 2) {
    is_damaged_ = true;
    memory_->reader = reader = token;
  }
  last_turn_ = reader == token ? std::optional(now) : std::nullopt;
  if (reader == token) return memory_->has_given_up != 0 ? Turn::kNewlyOurs : Turn::kOurs;
  const Nanos last_look = memory_->heartbeat;
  const bool is_free = reader == 0 || last_look < now - kTurnLapses || last_look > now + kTurnLapses;
  if (!is_free || !memory_->reader.compare_exchange_strong(reader, token)) return Turn::kAnothers;
  last_turn_ = now;
  // These are of an earlier recording.
  memory_->has_given_up = 0;
  take_loss();
  for (uint32_t index = 0; index < type_count(); index++) memory_->switches[index].throttled = 0;
  return Turn::kNewlyOurs;
}

void EventReader::leave(uint64_t token) {
  last_turn_.reset();
  if (memory_->reader != token) return;
  memory_->rules.recordings = 0;
  for (uint32_t index = 0; index < type_count(); index++) memory_->switches[index].flags = 0;
  memory_->heartbeat = 0;
  memory_->reader = 0;
}

std::string EventReader::definition_of(uint32_t index) const {
  const EventSwitch& type = memory_->switches[index];
  const uint32_t size = type.definition_size;
  return std::string(as_text(slice(as_bytes({memory_->definitions, sizeof memory_->definitions}),
                                   read_once(type.definition_start), size)));
}

size_t EventReader::drain(const Visitor& visitor, size_t budget) {
  // A thread may take blocks behind the search's back. Those all have later tickets, and wait for the next
  // time.
  const uint64_t tickets = memory_->tickets;
  std::vector<std::pair<uint64_t, uint32_t>> blocks;
  for (uint32_t word = 0; word < std::size(memory_->taken); word++) {
    for (uint64_t bits = memory_->taken[word]; bits != 0; bits &= bits - 1) {
      const uint32_t index = word * 64 + static_cast<uint32_t>(std::countr_zero(bits));
      const EventBlock& block = memory_->blocks[index];
      if (block.state == EventBlock::State::kUnused) continue;
      if (const uint64_t ticket = read_once(block.ticket); ticket < tickets)
        blocks.emplace_back(ticket, index);
    }
  }
  std::sort(blocks.begin(), blocks.end());
  size_t done = 0;
  for (size_t at = 0; at < blocks.size() && done < budget; at++)
    done += read_block(blocks[at].second, visitor);
  return done;
}

size_t EventReader::read_block(uint32_t index, const Visitor& visitor) {
  EventBlock& block = memory_->blocks[index];
  const uint32_t run = read_once(block.run);
  const uint32_t consumed = read_once(block.consumed);
  const ProcessId process = read_once(block.process);
  // In this order: once it is final, `used` no longer grows.
  const bool is_final =
      block.state != EventBlock::State::kOpen || (block.used == consumed && visitor.has_ended(process));
  const uint32_t used = block.used;
  if (run == 0 || run > EventBlock::kMaxRun || index % 64 + run > 64 || used > run * EventBlock::kSize ||
      consumed > used) {
    is_damaged_ = true;
    free_blocks(index, 1);
    return EventBlock::kSize;
  }
  const char* records = reinterpret_cast<const char*>(memory_->records) + index * EventBlock::kSize;
  copy_.assign(records + consumed, records + used);
  const std::string name(block.thread_name, sizeof block.thread_name);
  const Writer writer{process, read_once(block.thread), std::string(c_string(as_bytes(name)))};
  block.consumed = used;
  if (is_final) free_blocks(index, run);
  if (!copy_.empty()) visitor.on_records(writer, copy_);
  return copy_.size();
}

void EventReader::free_blocks(uint32_t index, uint32_t run) {
  memory_->blocks[index].state = EventBlock::State::kUnused;
  memory_->taken[index / 64] &= ~(((uint64_t{1} << run) - 1) << index % 64);
}

EventReader::Loss EventReader::take_loss() {
  constexpr uint64_t kImplausible = uint64_t{1} << 48;
  // Looked at first, so that an idle program's page is not written.
  const bool has_lost = memory_->lost_events != 0 || memory_->lost_bytes != 0;
  const Loss loss{has_lost ? memory_->lost_events.exchange(0) : 0,
                  has_lost ? memory_->lost_bytes.exchange(0) : 0, std::exchange(is_damaged_, false)};
  return loss.events < kImplausible && loss.bytes < kImplausible ? loss : Loss{0, 0, true};
}

}  // namespace nfr
