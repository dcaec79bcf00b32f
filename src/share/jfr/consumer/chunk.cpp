#include "jfr/consumer/chunk.hpp"

#include <fmt/format.h>

#include "jfr/consumer/salvage.hpp"

namespace nfr::consumer {

Result<Chunk> Chunk::open(const ChunkOutline& outline) {
  Chunk chunk(outline);
  if (outline.bytes.size() == outline.header.size && chunk.read_as_sound()) return chunk;
  if (!chunk.constants_.is_over_limit()) {
    chunk = Chunk(outline);
    Salvage(chunk).run();
  }
  if (!chunk.constants_.is_over_limit()) return chunk;
  return Error{fmt::format("it has more than {} constants", ConstantPools::kMaxConstants)};
}

// Finding the checkpoints here, and not by their chain of offsets, leaves no cycle or overlap to guard
// against.
bool Chunk::read_as_sound() {
  stretches_ = {outline_.bytes.subspan(ChunkHeader::kSize)};
  // A writer may give all events of a type more bytes than it declares. If only some have them, a size is
  // wrong.
  std::vector<uint64_t> overlong(tallies_.size());
  RecordCursor cursor(stretches_[0]);
  for (Record record; cursor.next(record);) {
    if (const Type* type = event_type_of(record)) {
      ByteReader in(record.body);
      if (!type->fields.empty()) skip_value(in, *type);
      if (!in.ok()) return false;
      tallies_[metadata().index_of(*type)].add(record);
      if (!in.at_end()) overlong[metadata().index_of(*type)]++;
    } else if (record.type_id == ChunkHeader::kCheckpointRecord) {
      if (!constants_.add_checkpoint(record.body)) return false;
      checkpoints_.add(record);
    } else if (record.type_id == ChunkHeader::kMetadataRecord) {
      metadata_records_.add(record);
    } else {
      undeclared_events_++;
    }
  }
  const bool is_doubtful = metadata().may_be_incomplete();
  for (size_t i = 0; i < tallies_.size(); i++) {
    if (overlong[i] != 0 && (is_doubtful || overlong[i] != tallies_[i].count)) return false;
  }
  return cursor.remaining() == 0 && !(is_doubtful && undeclared_events_ > 0);
}

}  // namespace nfr::consumer
