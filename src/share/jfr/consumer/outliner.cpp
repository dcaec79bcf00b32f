#include "jfr/consumer/outliner.hpp"

namespace nfr::consumer {

// Either the two chunks count their ticks from the same nanosecond, or the one begins where the other ends.
bool Outliner::continues_run(const ChunkHeader& header) const {
  if (last_.metadata == nullptr || header.ticks_per_second != last_.header.ticks_per_second) return false;
  const Nanos drift = wrapping_subtract(last_.clock.instant(header.start_ticks), header.start_since_epoch);
  const bool adjoins =
      wrapping_add(last_.header.start_since_epoch, last_.header.duration) == header.start_since_epoch;
  const bool is_later = header.start_ticks > last_.header.start_ticks;
  return is_later && (drift == 0 || (adjoins && drift > -kMinute && drift < kMinute));
}

Result<std::shared_ptr<const Metadata>> Outliner::metadata_in(ByteSpan record_body) const {
  // Two processes may give one id to different metadata, so only the content counts.
  const ByteSpan description = Metadata::description_in(record_body);
  if (last_.metadata != nullptr && last_.metadata->description() == as_text(description))
    return last_.metadata;
  return Metadata::parse(description);
}

Result<std::shared_ptr<const Metadata>> Outliner::find_metadata(ByteSpan bytes,
                                                                const ChunkHeader& header) const {
  Result<std::shared_ptr<const Metadata>> found = Error{"its metadata is missing"};
  Record record;
  const bool is_in_place = header.metadata >= ChunkHeader::kSize &&
                           RecordCursor(slice_from(bytes, header.metadata)).next(record) &&
                           record.type_id == ChunkHeader::kMetadataRecord;
  if (is_in_place) found = metadata_in(record.body);
  if (found) return found;

  // A writer repeats it as its types grow, so an earlier one describes the events up to there.
  ByteSpan earlier;
  for (RecordCursor cursor(bytes.subspan(ChunkHeader::kSize)); cursor.next(record);) {
    const bool was_tried = bytes.size() - cursor.remaining() - record.size == header.metadata;
    if (record.type_id == ChunkHeader::kMetadataRecord && !was_tried) earlier = record.body;
  }
  if (!earlier.empty()) {
    if (auto parsed = metadata_in(earlier)) return parsed;
  }
  return continues_run(header) ? last_.metadata : found;
}

Result<ChunkOutline> Outliner::outline(ByteSpan bytes, const ChunkHeader& header) {
  Result<std::shared_ptr<const Metadata>> metadata = find_metadata(bytes, header);
  if (!metadata) return metadata.error();
  if (last_.metadata == nullptr) last_.recording_start = header.start_since_epoch;
  if (!continues_run(header)) {
    last_.run++;
    last_.clock = Clock(header);
  }
  last_.bytes = bytes;
  last_.header = header;
  last_.metadata = std::move(*metadata);
  return last_;
}

}  // namespace nfr::consumer
