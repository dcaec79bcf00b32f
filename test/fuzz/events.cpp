// The memory of a program's events, with the input written over its parts, through the recorder's side.

#include <sys/mman.h>

#include "fuzz/fuzzer.hpp"
#include "jfr/consumer/recording.hpp"
#include "jfr/sources/events/event_connection.hpp"
#include "runtime/machine/clock.hpp"

namespace nfr::test {
namespace {

class OwnMemory final : public os::SharedEventMemory {
 public:
  OwnMemory() = default;
  OwnMemory(const OwnMemory&) = delete;
  ~OwnMemory() override { munmap(start_, sizeof(EventMemory)); }

  void* start() override { return start_; }
  bool is_abandoned() const override { return false; }

 private:
  void* start_ =
      mmap(nullptr, sizeof(EventMemory), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
};

class KeptChunk final : public jfr::ChunkStore {
 public:
  Status append(const ChunkHeader& header, std::string_view records) override {
    bytes.replace(0, ChunkHeader::kSize, header.encode()) += records;
    return {};
  }
  Status close_chunk() override { return {}; }

  std::string bytes;
};

// A valid type and block, which the input then changes.
void fill(EventMemory& memory, ByteReader in) {
  using namespace std::string_view_literals;
  memory.version = EventMemory::kVersion;
  memory.word_size = sizeof(Address);
  memory.magic = EventMemory::kMagic;
  const EventDefinition head{0, 0, 2};
  const std::string_view texts = "a.B\0label\0\0x/y\0\5text\0\0\3real\0\0"sv;
  std::memcpy(memory.definitions, &head, sizeof head);
  texts.copy(memory.definitions + sizeof head, texts.size());
  memory.type_count = 1;
  memory.switches[0].definition_size = static_cast<uint32_t>(sizeof head + texts.size());
  memory.tickets = memory.taken[0] = 1;
  memory.blocks[0].state = EventBlock::State::kSealed;
  memory.blocks[0].run = 1;
  *reinterpret_cast<EventRecord*>(memory.records[0]) = {memory.blocks[0].used = 200, 0,
                                                        EventRecord::kHasStack, INT64_MAX, INT64_MAX};

  const std::array<void*, 6> parts{&memory,       &memory.tickets, memory.switches, memory.definitions,
                                   memory.blocks, memory.records};
  while (!in.at_end()) {
    auto* place = static_cast<uint8_t*>(parts[in.byte() % parts.size()]) + in.byte();
    std::ranges::copy(in.bytes(in.byte()), place);
  }
}

}  // namespace

void fuzz(ByteSpan input) {
  auto memory = std::make_unique<OwnMemory>();
  auto& shared = *static_cast<EventMemory*>(memory->start());
  fill(shared, ByteReader(input));
  const auto reader = EventReader::open(shared);
  if (!reader || !*reader) return;

  KeptChunk store;
  const jfr::Settings settings;
  jfr::ChunkWriter writer(store, settings);
  jfr::Pipeline pipeline(writer, settings);
  const std::unique_ptr<jfr::EventContext> context(
      new jfr::EventContext{writer, settings, jfr::ApplicationTypes(writer), {1}, 1});
  writer.begin_chunk(os::monotonic_time());
  jfr::EventConnection(std::move(memory), **reader, 0, *context, pipeline).drain(pipeline, SIZE_MAX, false);
  pipeline.stacks.catch_up(kForever);
  require(bool(writer.flush(os::monotonic_time())), "a chunk is written");
  const auto outcome = consumer::read_recording(
      as_bytes(store.bytes), consumer::in_order([](const consumer::Chunk&) { return Status(); }));
  require(outcome && outcome->damage.empty() && outcome->undeclared_events == 0,
          "nothing in the memory spoils the file");
}

}  // namespace nfr::test
