#include "jfr/consumer/recording.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace nfr::consumer {
namespace {

using namespace std::string_view_literals;

struct OtherFormat {
  std::string_view magic;
  std::string_view description;
};

constexpr std::string_view kPerfData =
    "it is a perf.data file, not a JFR recording. Read it with `perf report`";
constexpr OtherFormat kOtherFormats[] = {
    {"PERFILE2", kPerfData},
    {"2ELIFREP", kPerfData},
    {"\x1f\x8b", "it is compressed with gzip. If it holds a recording, unpack it with `gunzip` first"},
    {"PK\3\4", "it is a zip archive. If it holds a recording, unpack it with `unzip` first"},
    {"\177ELF", "it is a program, not a JFR recording. Record it with `nfr record -- PROGRAM`"},
    {"FLR\0\0\0\0\x09"sv,
     "it is in JFR format 0.9, from Oracle JDK 7 or 8, and nfr reads 1.0 and later. JDK Mission Control "
     "opens it"},
};

class RecordingReader {
 public:
  RecordingReader(ByteSpan file, const ChunkVisitor& visit) : file_(file), visit_(visit) {}

  ReadOutcome read() {
    while (offset_ < file_.size()) read_chunk();
    return std::move(outcome_);
  }

 private:
  // Each false header that a search finds may claim the whole rest of the file.
  static constexpr uint64_t kMaxWastedPasses = 8;

  void read_chunk() {
    const ByteSpan rest = file_.subspan(offset_);
    const Result<ChunkHeader> header = Chunk::read_header(rest);
    if (!header) return lose_up_to(next_magic(), header.error().message);

    const Result<Chunk> chunk = Chunk::open(rest, *header, metadata_);
    if (!chunk) {
      // Its size cannot be trusted: a cut-off chunk may have had another recording appended.
      wasted_bytes_ += header->size;
      const bool give_up = wasted_bytes_ / kMaxWastedPasses > file_.size();
      return lose_up_to(give_up ? file_.size() : next_magic(), damaged(chunk.error()));
    }
    metadata_ = chunk->shared_metadata();
    if (const Status used = visit_(*chunk); !used)
      return lose_up_to(offset_ + header->size, damaged(used.error()));
    outcome_.chunks_read++;
    offset_ += header->size;
  }

  static std::string damaged(const Error& error) { return "the chunk is damaged: " + error.message; }

  size_t next_magic() const {
    return std::min(as_text(file_).find(ChunkHeader::kMagic, offset_ + 1), file_.size());
  }

  void lose_up_to(size_t end, const std::string& cause) {
    std::vector<Damage>& damage = outcome_.damage;
    if (damage.empty() || damage.back().offset + damage.back().size != offset_)
      damage.push_back({offset_, 0, cause});
    damage.back().size += end - offset_;
    offset_ = end;
  }

  ByteSpan file_;
  const ChunkVisitor& visit_;
  size_t offset_ = 0;
  uint64_t wasted_bytes_ = 0;
  std::shared_ptr<const Metadata> metadata_;
  ReadOutcome outcome_;
};

}  // namespace

Status check_format(ByteSpan start) {
  if (start.empty()) return Error{"it is empty"};
  for (const OtherFormat& format : kOtherFormats) {
    if (as_text(start).starts_with(format.magic)) return Error{std::string(format.description)};
  }
  if (!as_text(start).starts_with(ChunkHeader::kMagic)) return Error{"it is not a JFR recording"};
  if (start.size() < ChunkHeader::kSize) return {};
  const ChunkHeader header = ChunkHeader::decode(start);
  if (header.major == 1 || header.major == 2) return {};
  return Error{
      fmt::format("it is in JFR format {}.{}, and nfr reads 1.x and 2.x", header.major, header.minor)};
}

Result<ReadOutcome> read_recording(ByteSpan file, const ChunkVisitor& visit) {
  if (const Status known = check_format(file); !known) return known.error();
  return RecordingReader(file, visit).read();
}

}  // namespace nfr::consumer
