#include "jfr/consumer/chunk.hpp"

#include <fmt/core.h>

#include "utilities/units.hpp"

namespace nfr::consumer {

Result<ChunkHeader> Chunk::read_header(ByteSpan bytes) {
  if (!ChunkHeader::kMagic.starts_with(as_text(bytes).substr(0, ChunkHeader::kMagic.size()))) {
    return Error{"no chunk starts there"};
  }
  if (bytes.size() < ChunkHeader::kSize) return Error{"the chunk is cut off inside its header"};
  const ChunkHeader header = ChunkHeader::decode(bytes);
  if (header.major != 1 && header.major != 2) {
    return Error{fmt::format("the chunk has the unknown format {}.{}", header.major, header.minor)};
  }
  if (header.state != 0 && (header.size <= ChunkHeader::kSize || header.metadata == 0)) {
    return Error{"the chunk was never finished"};
  }
  if (header.size > bytes.size()) {
    return Error{fmt::format("the chunk is cut off, {} short of its end",
                             count_of(header.size - bytes.size(), "byte"))};
  }
  if (header.metadata < ChunkHeader::kSize || header.metadata >= header.size) {
    return Error{"the chunk's header is damaged"};
  }
  return header;
}

Result<Chunk> Chunk::open(ByteSpan bytes, const ChunkHeader& header, std::shared_ptr<const Metadata> known) {
  Chunk chunk;
  chunk.bytes_ = bytes.first(header.size);
  chunk.header_ = header;
  if (const Status walked = chunk.walk_records(); !walked) return walked.error();
  if (const Status loaded = chunk.load_metadata(std::move(known)); !loaded) return loaded.error();
  return chunk;
}

// Finding the checkpoints here, and not by their chain of offsets, leaves no cycle or overlap to guard
// against.
Status Chunk::walk_records() {
  RecordCursor cursor = records();
  for (Record record; cursor.next(record);) {
    if (record.type_id == ChunkHeader::kCheckpointRecord) checkpoints_.push_back(record.body);
  }
  if (cursor.remaining() == 0) return {};
  return Error{fmt::format("the record {} into it has an impossible size",
                           count_of(bytes_.size() - cursor.remaining(), "byte"))};
}

Status Chunk::load_metadata(std::shared_ptr<const Metadata> known) {
  Record record;
  if (!RecordCursor(bytes_.subspan(header_.metadata)).next(record) ||
      record.type_id != ChunkHeader::kMetadataRecord) {
    return Error{"its metadata is not where its header says"};
  }
  ByteReader in(record.body);
  // Time, duration and id. Two processes may give one id to different types, so only the content counts.
  for (int i = 0; i < 3; i++) read_varint(in);
  if (known != nullptr && as_text(known->description()) == as_text(in.rest())) {
    metadata_ = std::move(known);
    return {};
  }
  Result<std::shared_ptr<const Metadata>> parsed = Metadata::parse(in.rest());
  if (!parsed) return parsed.error();
  metadata_ = std::move(*parsed);
  return {};
}

}  // namespace nfr::consumer
