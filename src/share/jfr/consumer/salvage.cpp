#include "jfr/consumer/salvage.hpp"

#include <fmt/format.h>

#include <utility>

#include "jfr/consumer/references.hpp"
#include "utilities/units.hpp"

namespace nfr::consumer {
namespace {

constexpr int64_t kPassesOfSearch = 64;
// So many well-formed records in a row do not happen by chance.
constexpr int kConvincingRecords = 4;

void extend(std::vector<ByteSpan>& stretches, ByteSpan record) {
  if (!stretches.empty() && stretches.back().data() + stretches.back().size() == record.data()) {
    stretches.back() = {stretches.back().data(), stretches.back().size() + record.size()};
  } else {
    stretches.push_back(record);
  }
}

}  // namespace

Salvage::Salvage(Chunk& chunk)
    : chunk_(chunk),
      bytes_(chunk.outline_.bytes),
      budget_(kPassesOfSearch * static_cast<int64_t>(bytes_.size())) {}

void Salvage::run() {
  find_records();
  if (!chunk_.constants_.is_over_limit()) drop_incomplete_events();
}

bool Salvage::read_record(size_t offset, Record& record) {
  if (budget_ < 0 || !RecordCursor(bytes_.subspan(offset)).next(record)) return false;
  ByteReader in(record.body);
  if (record.type_id == ChunkHeader::kMetadataRecord) {
    in = ByteReader(Metadata::description_in(record.body));
    uint64_t strings = read_count(in);
    const bool has_strings = strings > 1;
    for (; strings > 0 && in.ok(); strings--, budget_--) skip_string(in);
    return has_strings && in.ok();
  }
  if (record.type_id == ChunkHeader::kCheckpointRecord) {
    budget_ -= static_cast<int64_t>(record.size);
    return chunk_.constants_.is_checkpoint(record.body);
  }
  const Type* type = chunk_.event_type_of(record);
  if (type == nullptr) return false;
  budget_ -= static_cast<int64_t>(type->varints > 0 ? type->varints : record.size);
  skip_value(in, *type);
  return in.ok() && in.at_end();
}

bool Salvage::starts_records(size_t offset) {
  Record record;
  for (int i = 0; i < kConvincingRecords; i++, offset += record.size) {
    if (offset == bytes_.size()) return i > 0;
    if (!read_record(offset, record)) return false;
  }
  return true;
}

size_t Salvage::resume_after(size_t offset) {
  Record record;
  const bool has_size = RecordCursor(bytes_.subspan(offset)).next(record);
  // Nothing follows the record that a cut went through, whatever its bytes look like.
  if (!has_size && bytes_.size() < chunk_.header().size && record.size > bytes_.size() - offset &&
      record.size <= chunk_.header().size - offset && record.type_id <= ChunkHeader::kCheckpointRecord) {
    return bytes_.size();
  }
  const size_t claimed_end = has_size ? offset + record.size : 0;
  for (size_t next = offset + 1; next < bytes_.size() && budget_ >= 0; next++) {
    const bool is_known_start = next == chunk_.header().metadata || next == chunk_.header().last_checkpoint;
    if (!read_record(next, record) || !(is_known_start || starts_records(next))) continue;
    // The first of the row could be chance bytes that end where a true record does.
    const bool is_doubtful = next != claimed_end && chunk_.event_type_of(record) != nullptr;
    return is_doubtful ? next + record.size : next;
  }
  return bytes_.size();
}

void Salvage::lose(size_t offset, size_t end) {
  const uint64_t whole = chunk_.header().size;
  std::string cause = "the records there are malformed";
  if (end == bytes_.size() && whole > end)
    cause = fmt::format("the chunk is cut off, {} short of its end", count_of(whole - end, "byte"));
  if (offset == end && whole < end) cause = "the chunk's header has a wrong size";
  chunk_.damage_.push_back({offset, end - offset, std::move(cause)});
}

void Salvage::find_records() {
  size_t lost_up_to = 0;
  for (size_t offset = ChunkHeader::kSize; offset < bytes_.size();) {
    Record record;
    if (!read_record(offset, record)) {
      lost_up_to = resume_after(offset);
      lose(std::exchange(offset, lost_up_to), lost_up_to);
      continue;
    }
    if (record.type_id == ChunkHeader::kCheckpointRecord) {
      if (!chunk_.constants_.add_checkpoint(record.body)) return;
      chunk_.checkpoints_.add(record);
    } else if (record.type_id == ChunkHeader::kMetadataRecord) {
      chunk_.metadata_records_.add(record);
    } else {
      extend(chunk_.stretches_, bytes_.subspan(offset, record.size));
    }
    offset += record.size;
  }
  if (lost_up_to != bytes_.size() && bytes_.size() != chunk_.header().size)
    lose(bytes_.size(), bytes_.size());
}

void Salvage::drop_incomplete_events() {
  Reach reach(chunk_.constants_);
  chunk_.for_each_event([&](const Type& type, ByteSpan body) { reach.add_value(type, body); });
  reach.find_gaps();

  std::vector<ByteSpan> kept;
  uint64_t dropped = 0;
  for (const ByteSpan stretch : chunk_.stretches_) {
    RecordCursor cursor(stretch);
    for (Record record; cursor.next(record);) {
      const Type& type = *chunk_.event_type_of(record);
      if (reach.is_complete(type, record.body)) {
        extend(kept, stretch.first(stretch.size() - cursor.remaining()).last(record.size));
        chunk_.tallies_[chunk_.metadata().index_of(type)].add(record);
      } else {
        dropped++;
      }
    }
  }
  chunk_.stretches_ = std::move(kept);
  if (dropped == 0) return;
  chunk_.damage_.push_back(
      {0, 0,
       fmt::format("{} left out, for lack of their stacks, threads or names", count_of(dropped, "event"))});
}

}  // namespace nfr::consumer
