#pragma once

#include "utilities/chunk_header.hpp"
#include "utilities/result.hpp"

namespace nfr::jfr {

// Where chunks are kept.
class ChunkStore {
 public:
  virtual ~ChunkStore() = default;

  // Adds records to the open chunk, or opens one. `header` describes the chunk with them, as a finished one.
  // A failure leaves the chunk as it was.
  virtual Status append(const ChunkHeader& header, std::string_view records) = 0;
  virtual Status close_chunk() = 0;
};

}  // namespace nfr::jfr
