#pragma once

#include <utility>

#include "jfr/recorder/chunk_writer.hpp"

namespace nfr::jfr {

// A value that is good for one chunk, as pool keys are. It starts afresh in the next.
template <typename T>
class PerChunk {
 public:
  T& in(const ChunkWriter& writer) {
    if (std::exchange(chunk_, writer.chunk_number()) != writer.chunk_number()) value_ = T();
    return value_;
  }

 private:
  uint64_t chunk_ = 0;
  T value_{};
};

}  // namespace nfr::jfr
