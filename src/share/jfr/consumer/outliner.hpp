#pragma once

#include "jfr/consumer/chunk.hpp"

namespace nfr::consumer {

// Finds each chunk's metadata and clock, which may be those of the chunk before it.
class Outliner {
 public:
  // An error is worded like "its metadata is malformed".
  Result<ChunkOutline> outline(ByteSpan bytes, const ChunkHeader& header);

 private:
  bool continues_run(const ChunkHeader& header) const;
  Result<std::shared_ptr<const Metadata>> metadata_in(ByteSpan record_body) const;
  Result<std::shared_ptr<const Metadata>> find_metadata(ByteSpan bytes, const ChunkHeader& header) const;

  // Of the latest chunk, but for its bytes. Without metadata before the first.
  ChunkOutline last_;
};

}  // namespace nfr::consumer
