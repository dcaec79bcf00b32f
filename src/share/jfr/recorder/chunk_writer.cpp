#include "jfr/recorder/chunk_writer.hpp"

#include "utilities/calendar.hpp"
#include "utilities/log.hpp"

namespace nfr::jfr {

ChunkWriter::ChunkWriter(ChunkStore& store, const Settings& settings, const Clock& clock)
    : store_(store),
      settings_(settings),
      origin_(clock.now()),
      origin_since_epoch_(clock.since_epoch()),
      types_(known_types().begin(), known_types().end()) {}

void ChunkWriter::add_type(const TypeDescriptor& type) {
  types_.push_back(type);
  metadata_.clear();
}

void ChunkWriter::begin_chunk(Nanos now) {
  // JMC drops a chunk that starts when an earlier one did.
  const int64_t start = chunk_number_ == 0 ? ticks(now) : std::max(ticks(now), header_.start_ticks + 1);
  header_ = {
      .metadata = ChunkHeader::kSize, .start_since_epoch = origin_since_epoch_ + start, .start_ticks = start};
  chunk_number_++;
  if (events_.empty()) release_buffers();
  constants_.begin_chunk();
}

Status ChunkWriter::flush(Nanos now, bool is_last) try {
  NFR_ASSERT(chunk_number_ > 0);
  const uint64_t written = std::max<uint64_t>(header_.size, ChunkHeader::kSize);
  std::string records;
  // Readers go by the metadata that the header points to, so new types need no new chunk.
  if (header_.size == 0 || metadata_.empty()) {
    if (metadata_.empty()) metadata_ = metadata_record(types_, utc_offset());
    records = metadata_;
    header_.metadata = written;
  }
  if (constants_.unwritten_size() > 0) {
    const uint64_t offset = written + records.size();
    const uint64_t back_to_previous = header_.last_checkpoint == 0 ? 0 : header_.last_checkpoint - offset;
    body_.clear();
    for (const uint64_t value : {ChunkHeader::kCheckpointRecord, static_cast<uint64_t>(ticks(now)),
                                 uint64_t{0}, back_to_previous, uint64_t{0}}) {
      put_varint(body_, value);
    }
    constants_.write_unwritten(body_);
    put_record(records, body_);
    header_.last_checkpoint = offset;
  }
  records += events_;
  events_.clear();
  samples_ = 0;
  application_events_ = 0;
  header_.size = written + records.size();
  header_.duration = std::max<Nanos>(ticks(now) - header_.start_ticks, 1);
  if (is_last) header_.flags |= ChunkHeader::kFinalChunk;
  return store_.append(header_, records);
} catch (const std::bad_alloc&) {
  release_buffers();
  samples_ = 0;
  application_events_ = 0;
  return Error{.message = "out of memory", .out_of_memory = true};
}

void ChunkWriter::release_buffers() {
  std::string().swap(events_);
  std::string().swap(body_);
}

}  // namespace nfr::jfr
