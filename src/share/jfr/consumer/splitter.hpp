#pragma once

#include "jfr/consumer/window.hpp"
#include "utilities/chunk_header.hpp"

namespace nfr::consumer {

// A chunk, or the bytes between two.
struct Piece {
  enum class Kind {
    kChunk,
    kLost,
    // What the writer of an open chunk had not yet flushed.
    kUnflushed
  };

  Kind kind = Kind::kChunk;
  uint64_t offset = 0;
  uint64_t size = 0;
  // Why it is lost.
  std::string cause;
  // Of a chunk. The bytes may be fewer or more than the header says.
  ChunkHeader header;
  ByteSpan bytes;
};

// Cuts one input into pieces, by its chunks' headers alone.
class Splitter {
 public:
  // From a pipe or a compressed file, where a false size could take all memory.
  static constexpr uint64_t kMaxStreamedChunk = 512 << 20;

  explicit Splitter(Source& source) : window_(source), source_(source) {}

  // Comes first. Fails, saying what the input is instead, if it is no recording in a known format.
  Status start();
  // Nothing at the end. A chunk's bytes are put in `buffer`.
  std::optional<Piece> next(Buffer& buffer);

 private:
  Piece skip_to_chunk(Piece::Kind kind, std::string cause);
  size_t length_of_chunk(const ChunkHeader& header);

  Window window_;
  Source& source_;
  std::unique_ptr<Source> unpacked_;
  // Found by start().
  std::optional<Piece> first_;
  bool follows_open_chunk_ = false;
  bool has_told_problem_ = false;
};

}  // namespace nfr::consumer
