#pragma once

#include "jfr/consumer/clock.hpp"
#include "jfr/consumer/constant_pools.hpp"
#include "jfr/consumer/record.hpp"

namespace nfr::consumer {

// A stretch of a file that could not be used.
struct Damage {
  uint64_t offset = 0;
  // 0 where events were lost that are not in one stretch.
  uint64_t size = 0;
  std::string cause;
};

// What is known of a chunk before its records are read.
struct ChunkOutline {
  // From the header on. They may be fewer than the header says.
  ByteSpan bytes;
  ChunkHeader header;
  std::shared_ptr<const Metadata> metadata;
  // Chunks that one process wrote one after the other are a run, and share its first chunk's clock.
  uint64_t run = 0;
  Clock clock;
  // When the first chunk that was read began.
  Nanos recording_start = 0;
};

// One self-contained part of a recording, reduced to the events that can be trusted: each is well-formed, and
// of a declared type. It never changes, so several threads may read it.
class Chunk {
 public:
  struct Tally {
    uint64_t count = 0;
    uint64_t bytes = 0;

    void add(const Record& record) {
      count++;
      bytes += record.size;
    }
  };

  // Fails only for a chunk that is beyond the limits.
  static Result<Chunk> open(const ChunkOutline& outline);

  const ChunkOutline& outline() const { return outline_; }
  const ChunkHeader& header() const { return outline_.header; }
  const Metadata& metadata() const { return *outline_.metadata; }
  const Clock& clock() const { return outline_.clock; }
  const ConstantPools& constants() const { return constants_; }

  // Calls `visit(type, body)`, in the order of the file.
  template <typename Visit>
  void for_each_event(Visit visit) const {
    for (const ByteSpan stretch : stretches_) {
      RecordCursor cursor(stretch);
      for (Record record; cursor.next(record);) {
        if (const Type* type = event_type_of(record)) visit(*type, record.body);
      }
    }
  }

  const Tally& tally(const Type& type) const { return tallies_[metadata().index_of(type)]; }
  const Tally& checkpoint_tally() const { return checkpoints_; }
  const Tally& metadata_tally() const { return metadata_records_; }

  // Offsets are from the chunk's start. Empty for a sound chunk.
  std::span<const Damage> damage() const { return damage_; }
  // A JVM leaves such events when their class is unregistered, so they alone are no damage.
  uint64_t undeclared_events() const { return undeclared_events_; }

 private:
  friend class Salvage;

  explicit Chunk(const ChunkOutline& outline)
      : outline_(outline), constants_(*outline.metadata), tallies_(outline.metadata->types().size()) {}

  bool read_as_sound();

  const Type* event_type_of(const Record& record) const {
    const Type* type =
        record.type_id > ChunkHeader::kCheckpointRecord ? metadata().find(record.type_id) : nullptr;
    return type != nullptr && type->is_event ? type : nullptr;
  }

  ChunkOutline outline_;
  ConstantPools constants_;
  // Whole records.
  std::vector<ByteSpan> stretches_;
  // By the index of the type.
  std::vector<Tally> tallies_;
  Tally checkpoints_;
  Tally metadata_records_;
  std::vector<Damage> damage_;
  uint64_t undeclared_events_ = 0;
};

}  // namespace nfr::consumer
