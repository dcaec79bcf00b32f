#pragma once

#include <algorithm>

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

// For a store that keeps a chunk in memory. If that runs out, the chunk stays as it was.
inline void extend_chunk(std::string& chunk, const ChunkHeader& header, std::string_view records) {
  const std::string encoded = header.encode();
  const size_t size = std::max(chunk.size(), encoded.size()) + records.size();
  if (size > chunk.capacity()) chunk.reserve(std::max(size, 2 * chunk.capacity()));
  chunk.replace(0, encoded.size(), encoded) += records;
}

}  // namespace nfr::jfr
