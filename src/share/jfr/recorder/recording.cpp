#include "jfr/recorder/recording.hpp"

#include "jfr/recorder/output_file.hpp"

namespace nfr::jfr {
namespace {

uint64_t size_of(const Chunks& chunks) {
  uint64_t size = 0;
  for (const auto& chunk : chunks) size += chunk->size();
  return size;
}

void keep_newest(Chunks& chunks, uint64_t max_size) {
  for (uint64_t size = size_of(chunks); max_size > 0 && size > max_size && chunks.size() > 1;
       chunks.pop_front()) {
    size -= chunks.front()->size();
  }
}

// Fails only if the output does.
Status add_chunk(OutputFile& output, const StoredChunk& chunk, DumpOutcome& outcome) {
  Status written;
  uint64_t offset = ChunkHeader::kSize;
  const Status read = chunk.read_records([&](std::string_view piece) {
    if (written) written = output.write_ahead(offset, piece);
    offset += piece.size();
  });
  if (!read) {
    outcome.missing.push_back(read.error());
    return output.drop_written_ahead();
  }
  ChunkHeader finished = chunk.header();
  finished.state = 0;
  if (written) written = output.append(finished, "");
  return written ? output.close_chunk() : written;
}

}  // namespace

uint64_t Recording::size() const { return size_of(chunks); }

void Recording::trim(Nanos now_since_epoch, uint64_t memory_size) {
  while (chunks.size() > 1 && now_since_epoch - chunks.front()->end() > options.max_age) chunks.pop_front();
  keep_newest(chunks, options.max_size);
  if (!options.disk) keep_newest(chunks, memory_size);
}

Chunks select(const Chunks& chunks, const ChunkSelection& selection) {
  Chunks selected;
  for (const auto& chunk : chunks) {
    if (chunk->end() > selection.begin && chunk->start() < selection.end) selected.push_back(chunk);
  }
  keep_newest(selected, selection.max_size);
  return selected;
}

std::string describe_missing(const DumpOutcome& outcome) {
  if (outcome.missing.empty()) return "";
  return "\nIt lacks " + count_of(outcome.missing.size(), "chunk") +
         " that could not be read back, such as " + outcome.missing.front().message;
}

Status check_dump_path(const std::string& path) {
  const auto output = OutputFile::create(path, OutputFile::Target::kRegularFile);
  return output ? Status() : output.error();
}

Result<DumpOutcome> write_dump(const Chunks& chunks, const std::string& path) {
  const auto output = OutputFile::create(path, OutputFile::Target::kRegularFile);
  if (!output) return output.error();
  DumpOutcome outcome;
  for (const auto& chunk : chunks) {
    if (const Status written = add_chunk(**output, *chunk, outcome); !written) {
      (*output)->discard();
      return written.error();
    }
  }
  outcome.size = (*output)->size();
  if (outcome.size == 0)
    return outcome.missing.empty() ? Error{"there is no data to write"} : outcome.missing.front();
  if (const Status committed = (*output)->commit(); !committed) {
    (*output)->discard();
    return committed.error();
  }
  return outcome;
}

}  // namespace nfr::jfr
