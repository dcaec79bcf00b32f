#pragma once

#include "jfr/consumer/metadata.hpp"
#include "utilities/chunk_header.hpp"

namespace nfr::consumer {

// An event, a checkpoint or metadata.
struct Record {
  uint64_t type_id = 0;
  // What follows the type id.
  ByteSpan body;
  // With the size and the type id.
  uint64_t size = 0;
};

class RecordCursor {
 public:
  explicit RecordCursor(ByteSpan records) : rest_(records) {}

  // False at the end, and at a record whose size is impossible.
  bool next(Record& record) {
    ByteReader in(rest_);
    record.size = read_varint(in);
    record.type_id = read_varint(in);
    const size_t head_size = rest_.size() - in.remaining();
    if (!in.ok() || record.size < head_size || record.size > rest_.size()) return false;
    record.body = rest_.subspan(head_size, record.size - head_size);
    rest_ = rest_.subspan(record.size);
    return true;
  }

  size_t remaining() const { return rest_.size(); }

 private:
  ByteSpan rest_;
};

// One self-contained part of a recording, whose records are known to fill it exactly. It depends on no other
// chunk and never changes, so chunks can be read in any order.
class Chunk {
 public:
  // The header of the chunk that starts `bytes`, if that chunk is all there.
  static Result<ChunkHeader> read_header(ByteSpan bytes);
  // `header` is read_header(bytes). If `known` describes the same types, it is shared and not parsed again.
  static Result<Chunk> open(ByteSpan bytes, const ChunkHeader& header, std::shared_ptr<const Metadata> known);

  const ChunkHeader& header() const { return header_; }
  const Metadata& metadata() const { return *metadata_; }
  const std::shared_ptr<const Metadata>& shared_metadata() const { return metadata_; }
  RecordCursor records() const { return RecordCursor(bytes_.subspan(ChunkHeader::kSize)); }
  // The bodies of the checkpoint records, oldest first.
  std::span<const ByteSpan> checkpoints() const { return checkpoints_; }

 private:
  Status walk_records();
  Status load_metadata(std::shared_ptr<const Metadata> known);

  ByteSpan bytes_;
  ChunkHeader header_;
  std::shared_ptr<const Metadata> metadata_;
  std::vector<ByteSpan> checkpoints_;
};

}  // namespace nfr::consumer
