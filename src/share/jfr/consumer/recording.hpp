#pragma once

#include <functional>

#include "jfr/consumer/chunk.hpp"
#include "jfr/consumer/source.hpp"

namespace nfr::consumer {

// Takes in what was made of one chunk. These run one at a time, in the order of the chunks, while the chunk
// lives. An error says what was lost, as in "2 events are too large to print".
using Merge = std::function<Status()>;
// Runs on any thread, for several chunks at once. An error, worded like "its names are too long", loses the
// chunk.
using ChunkVisitor = std::function<Result<Merge>(const Chunk&)>;

// For work that has no part that could run in parallel.
inline ChunkVisitor in_order(std::function<Status(const Chunk&)> visit) {
  return [visit = std::make_shared<decltype(visit)>(std::move(visit))](const Chunk& chunk) {
    return Merge([visit, &chunk] { return (*visit)(chunk); });
  };
}

// Gives each chunk to both. If one refuses it, neither takes it in.
inline ChunkVisitor both(ChunkVisitor first, ChunkVisitor second) {
  return [first = std::move(first), second = std::move(second)](const Chunk& chunk) -> Result<Merge> {
    const Result<Merge> one = first(chunk);
    const Result<Merge> other = one ? second(chunk) : one;
    if (!other) return other.error();
    return Merge([one = *one, other = *other] {
      const Status merged = one();
      const Status merged_too = other();
      return merged ? merged_too : merged;
    });
  };
}

// For an object whose read() is a ChunkVisitor. It must outlive the result.
template <typename Reader>
ChunkVisitor visitor_of(Reader& reader) {
  return [&reader](const Chunk& chunk) { return reader.read(chunk); };
}

// For an object whose add() takes the chunks in their order. It must outlive the result.
template <typename Adder>
ChunkVisitor adder_of(Adder& adder) {
  return in_order([&adder](const Chunk& chunk) { return adder.add(chunk); });
}

struct InputDamage : Damage {
  std::string input;
};

struct ReadOutcome {
  static constexpr size_t kMaxDamage = 100;

  // Wholly or in part.
  uint64_t chunks_read = 0;
  // The first ones, in the order of reading. Neighbouring stretches are joined, under the cause of the first.
  std::vector<InputDamage> damage;
  uint64_t more_damage = 0;
  uint64_t unflushed_bytes = 0;
  uint64_t undeclared_events = 0;
  // Reading ended at the last entry of `damage`, though the input may be sound.
  bool has_run_out_of_memory = false;
};

// Reads inputs as one recording, and holds only the few chunks that are being worked on.
class RecordingReader {
 public:
  // `goes_on` is asked between chunks. With one thread, none is started.
  explicit RecordingReader(ChunkVisitor visit, unsigned threads = 1, std::function<bool()> goes_on = nullptr);
  RecordingReader(const RecordingReader&) = delete;
  ~RecordingReader();

  // Reading goes on after damage. Fails, saying what the input is, if it is no recording in a known format.
  Status read(const std::string& name, Source& source);
  // Waits for the last chunks.
  ReadOutcome finish();

 private:
  class Pipeline;
  std::unique_ptr<Pipeline> pipeline_;
};

// All of it on the calling thread.
Result<ReadOutcome> read_recording(ByteSpan file, const ChunkVisitor& visit);

}  // namespace nfr::consumer
