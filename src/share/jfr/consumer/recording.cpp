#include "jfr/consumer/recording.hpp"

#include <fmt/format.h>

#include <list>
#include <system_error>
#include <thread>
#include <utility>

#include "jfr/consumer/outliner.hpp"
#include "jfr/consumer/splitter.hpp"
#include "utilities/units.hpp"

namespace nfr::consumer {
namespace {

// Below this, starting a thread costs more than it saves.
constexpr uint64_t kMinParallelChunkSize = 64 * kKilobyte;
// No further chunk is read ahead while this much is held.
constexpr uint64_t kMaxReadAhead = 64 * kMegabyte;

struct ChunkJob {
  std::string input;
  Buffer buffer;
  Piece piece;
  ChunkOutline outline;
  Result<Chunk> chunk = Error{};
  Result<Merge> merge = Error{};
  std::thread thread;

  ChunkJob() = default;
  ChunkJob(const ChunkJob&) = delete;
  ~ChunkJob() {
    if (thread.joinable()) thread.join();
  }

  void work(const ChunkVisitor& visit) {
    try {
      chunk = Chunk::open(outline);
      merge = chunk ? visit(*chunk) : chunk.error();
    } catch (const std::bad_alloc&) {
      chunk = Error{};
      merge = Error{.message = "there is not enough memory to read the chunk", .out_of_memory = true};
    }
  }
};

}  // namespace

class RecordingReader::Pipeline {
 public:
  Pipeline(ChunkVisitor visit, unsigned threads, std::function<bool()> goes_on)
      : visit_(std::move(visit)), threads_(threads), goes_on_(std::move(goes_on)) {}

  Status read(const std::string& name, Source& source) {
    Splitter splitter(source);
    if (Status known = splitter.start(); !known) return known;
    while (goes_on()) {
      std::optional<Piece> piece = splitter.next(spare_);
      if (!piece) break;
      ChunkJob& job = jobs_.emplace_back();
      job.input = name;
      job.piece = std::move(*piece);
      if (job.piece.kind == Piece::Kind::kChunk) start(job);
      while (jobs_.size() >= threads_ || held_bytes_ > kMaxReadAhead) end_oldest();
    }
    return {};
  }

  ReadOutcome finish() {
    while (!jobs_.empty() && goes_on()) end_oldest();
    return std::move(outcome_);
  }

 private:
  bool goes_on() const { return !outcome_.has_run_out_of_memory && (!goes_on_ || goes_on_()); }

  void start(ChunkJob& job) {
    job.buffer = std::exchange(spare_, {});
    held_bytes_ += job.piece.bytes.size();
    Result<ChunkOutline> outline = outliner_.outline(job.piece.bytes, job.piece.header);
    if (!outline) {
      job.merge = outline.error();
      return;
    }
    job.outline = std::move(*outline);
    if (threads_ > 1 && job.piece.size >= kMinParallelChunkSize) {
      try {
        job.thread = std::thread([this, &job] { job.work(visit_); });
        return;
      } catch (const std::system_error&) {
        // This thread can do it as well.
      }
    }
    job.work(visit_);
  }

  void end_oldest() {
    ChunkJob& job = jobs_.front();
    if (job.thread.joinable()) job.thread.join();
    const Piece& piece = job.piece;
    switch (piece.kind) {
      case Piece::Kind::kLost: lose(job, {0, piece.size, piece.cause}); break;
      case Piece::Kind::kUnflushed: outcome_.unflushed_bytes += piece.size; break;
      case Piece::Kind::kChunk: merge(job); break;
    }
    held_bytes_ -= piece.bytes.size();
    if (job.buffer.capacity > spare_.capacity) spare_ = std::move(job.buffer);
    jobs_.pop_front();
  }

  void merge(const ChunkJob& job) {
    const Piece& piece = job.piece;
    if (!job.merge && job.merge.error().out_of_memory) {
      outcome_.has_run_out_of_memory = true;
      return lose(job, {0, piece.size, job.merge.error().message});
    }
    if (!job.merge) {
      const std::string state = piece.size < piece.header.size
                                    ? fmt::format("cut off, {} short of its end, and",
                                                  count_of(piece.header.size - piece.size, "byte"))
                                    : "damaged:";
      return lose(job, {0, piece.size, fmt::format("the chunk is {} {}", state, job.merge.error().message)});
    }
    outcome_.chunks_read++;
    outcome_.undeclared_events += job.chunk->undeclared_events();
    for (const Damage& damage : job.chunk->damage()) lose(job, damage);
    if (const Status merged = (*job.merge)(); !merged) lose(job, {0, 0, merged.error().message});
  }

  void lose(const ChunkJob& job, Damage damage) {
    damage.offset += job.piece.offset;
    std::vector<InputDamage>& known = outcome_.damage;
    if (!known.empty() && known.back().input == job.input && known.back().size > 0 && damage.size > 0 &&
        known.back().offset + known.back().size == damage.offset) {
      known.back().size += damage.size;
    } else if (known.size() < ReadOutcome::kMaxDamage) {
      known.push_back({std::move(damage), job.input});
    } else {
      outcome_.more_damage++;
    }
  }

  const ChunkVisitor visit_;
  const unsigned threads_;
  const std::function<bool()> goes_on_;
  Outliner outliner_;
  Buffer spare_;
  uint64_t held_bytes_ = 0;
  ReadOutcome outcome_;
  // Last, so that their threads end before what they use.
  std::list<ChunkJob> jobs_;
};

RecordingReader::RecordingReader(ChunkVisitor visit, unsigned threads, std::function<bool()> goes_on)
    : pipeline_(std::make_unique<Pipeline>(std::move(visit), std::max(threads, 1U), std::move(goes_on))) {}

RecordingReader::~RecordingReader() = default;

Status RecordingReader::read(const std::string& name, Source& source) {
  return pipeline_->read(name, source);
}

ReadOutcome RecordingReader::finish() { return pipeline_->finish(); }

Result<ReadOutcome> read_recording(ByteSpan file, const ChunkVisitor& visit) {
  RecordingReader reader(visit);
  MemorySource source(file);
  if (const Status known = reader.read("", source); !known) return known.error();
  return reader.finish();
}

}  // namespace nfr::consumer
