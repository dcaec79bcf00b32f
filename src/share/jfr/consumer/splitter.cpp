#include "jfr/consumer/splitter.hpp"

#include <fmt/format.h>

#include <utility>

#include "utilities/units.hpp"

namespace nfr::consumer {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kPerfData =
    "it is a perf.data file, not a JFR recording. Read it with `perf report`";
constexpr struct {
  std::string_view magic;
  std::string_view description;
} kOtherFormats[] = {
    {"PERFILE2", kPerfData},
    {"2ELIFREP", kPerfData},
    {"\x1f\x8b", "it is compressed twice. Unpack it with `gunzip` first"},
    {"PK\3\4", "it is a zip archive. If it holds a recording, unpack it with `unzip` first"},
    {"\x04\x22\x4d\x18", "it is compressed with LZ4. If it holds a recording, unpack it with `unlz4` first"},
    {"\x28\xb5\x2f\xfd",
     "it is compressed with zstd. If it holds a recording, unpack it with `unzstd` first"},
    {"\177ELF", "it is a program, not a JFR recording. Record it with `nfr record -- PROGRAM`"},
    {"FLR\0\0\0\0\x09"sv,
     "it is in JFR format 0.9, from Oracle JDK 7 or 8, and nfr reads 1.0 and later. JDK Mission Control "
     "opens it"},
};

constexpr size_t kSearchStep = 256 << 10;

bool has_magic(ByteSpan bytes) { return as_text(bytes).starts_with(ChunkHeader::kMagic); }

bool starts_chunk(ByteSpan bytes) {
  if (!has_magic(bytes) || bytes.size() < ChunkHeader::kSize) return false;
  const uint16_t major = ChunkHeader::decode(bytes).major;
  return major == 1 || major == 2;
}

// The place of the first whole header after `from`, or the size of `bytes`. `start` is when the chunk that is
// being searched began, if that is known.
size_t find_header(ByteSpan bytes, size_t from, std::optional<Nanos> start) {
  const std::string_view text = as_text(bytes);
  for (size_t at = from; (at = text.find(ChunkHeader::kMagic, at + 1)) != std::string_view::npos;) {
    if (!starts_chunk(bytes.subspan(at))) continue;
    // A JVM's checkpoints hold copies of their chunk's header, as arrays of bytes.
    const bool is_copy = bytes[at - 1] == ChunkHeader::kSize &&
                         (!start || *start == ChunkHeader::decode(bytes.subspan(at)).start_since_epoch);
    if (!is_copy) return at;
  }
  return bytes.size();
}

}  // namespace

Status Splitter::start() {
  if (const ByteSpan start = window_.peek(2); as_text(start).starts_with("\x1f\x8b")) {
    Result<std::unique_ptr<Source>> unpacked = decompress(start, source_);
    if (!unpacked) return unpacked.error();
    unpacked_ = std::move(*unpacked);
    window_ = Window(*unpacked_);
  }
  const ByteSpan start = window_.peek(ChunkHeader::kSize);
  if (start.empty()) return Error{window_.problem().empty() ? "it is empty" : window_.problem()};
  for (const auto& format : kOtherFormats) {
    if (as_text(start).starts_with(format.magic)) return Error{std::string(format.description)};
  }
  if (has_magic(start) && (start.size() < ChunkHeader::kSize || starts_chunk(start))) return {};

  Error refusal{"it is not a JFR recording"};
  if (has_magic(start)) {
    const ChunkHeader header = ChunkHeader::decode(start);
    refusal.message =
        fmt::format("it is in JFR format {}.{}, and nfr reads 1.x and 2.x", header.major, header.minor);
  }
  if (!window_.is_bounded()) return refusal;
  // Only its start may be damaged.
  first_ = skip_to_chunk(Piece::Kind::kLost, "no chunk starts there");
  return window_.peek(1).empty() ? refusal : Status();
}

std::optional<Piece> Splitter::next(Buffer& buffer) {
  if (first_) return std::exchange(first_, std::nullopt);
  const bool follows_open_chunk = std::exchange(follows_open_chunk_, false);
  const ByteSpan start = window_.peek(ChunkHeader::kSize);
  if (start.empty()) {
    if (window_.problem().empty() || std::exchange(has_told_problem_, true)) return std::nullopt;
    return Piece{Piece::Kind::kLost, window_.offset(), 0, window_.problem()};
  }
  if (!starts_chunk(start)) {
    if (follows_open_chunk) return skip_to_chunk(Piece::Kind::kUnflushed, "");
    const bool is_cut = start.size() < ChunkHeader::kSize &&
                        ChunkHeader::kMagic.starts_with(as_text(start).substr(0, ChunkHeader::kMagic.size()));
    return skip_to_chunk(Piece::Kind::kLost,
                         is_cut ? "the chunk is cut off inside its header" : "no chunk starts there");
  }

  Piece piece{.offset = window_.offset(), .header = ChunkHeader::decode(start)};
  const ChunkHeader& header = piece.header;
  if (header.state != 0 && header.size <= ChunkHeader::kSize)
    return skip_to_chunk(Piece::Kind::kUnflushed, "");
  piece.size = length_of_chunk(header);
  if (piece.size < ChunkHeader::kSize)
    return skip_to_chunk(Piece::Kind::kLost, "the chunk is cut off inside its header");
  if (!window_.is_bounded() && piece.size > kMaxStreamedChunk) {
    const std::string cause = fmt::format(
        "from a pipe or a compressed file, a chunk may have at most {}; the rest "
        "was not read",
        format_size(kMaxStreamedChunk));
    window_.close();
    return Piece{Piece::Kind::kLost, piece.offset, piece.size, cause};
  }
  follows_open_chunk_ = header.state != 0;
  piece.bytes = window_.take(piece.size, buffer);
  return piece;
}

// The size in the header counts if the input goes on as it should after that many bytes. Otherwise the chunk
// may have been cut off, and another recording appended.
size_t Splitter::length_of_chunk(const ChunkHeader& header) {
  const bool has_size = header.size >= ChunkHeader::kSize && header.metadata < header.size;
  const uint64_t most = window_.is_bounded() ? SIZE_MAX / 2 : kMaxStreamedChunk + 1;
  const auto claimed = static_cast<size_t>(has_size ? std::min(header.size, most) : most);
  // A size that is false must not make us read on past the chunks that follow.
  constexpr size_t kTrustedSize = 32 << 20;
  for (size_t searched = 0, step = std::min(claimed, has_size ? kTrustedSize : kSearchStep);;) {
    const size_t wanted = std::min(claimed, searched + step);
    const ByteSpan ahead = window_.peek(wanted + ChunkHeader::kSize);
    if (wanted == claimed && (ahead.size() == claimed || has_magic(slice_from(ahead, claimed))))
      return claimed;
    const ByteSpan part = ahead.first(std::min(ahead.size(), wanted + ChunkHeader::kSize));
    const size_t next = find_header(part, searched, header.start_since_epoch);
    if (next < part.size() || wanted == claimed || part.size() <= wanted) return std::min(next, claimed);
    searched = wanted;
  }
}

Piece Splitter::skip_to_chunk(Piece::Kind kind, std::string cause) {
  Piece piece{kind, window_.offset(), 0, std::move(cause)};
  for (bool is_done = false; !is_done;) {
    const ByteSpan ahead = window_.peek(kSearchStep);
    const size_t next = find_header(ahead, 0, std::nullopt);
    is_done = next < ahead.size() || ahead.size() < kSearchStep;
    window_.skip(is_done ? next : ahead.size() - ChunkHeader::kSize);
  }
  piece.size = window_.offset() - piece.offset;
  return piece;
}

}  // namespace nfr::consumer
