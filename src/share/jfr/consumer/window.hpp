#pragma once

#include <cstdlib>
#include <string>

#include "jfr/consumer/source.hpp"

namespace nfr::consumer {

// Memory that is not cleared, and that grows without being copied where the C library can.
struct Buffer {
  struct Free {
    void operator()(uint8_t* memory) const { std::free(memory); }
  };

  std::unique_ptr<uint8_t, Free> memory;
  size_t capacity = 0;

  // Throws std::bad_alloc.
  void reserve(size_t size);
};

// The next bytes of a source.
class Window {
 public:
  explicit Window(Source& source) : source_(&source) {}

  // All that has been read ahead, which is `size` bytes or more unless the source ends first. Memory follows
  // the bytes that come, whatever `size` is.
  ByteSpan peek(uint64_t size);
  // Both are for bytes that peek has shown.
  void skip(size_t size);
  // Exchanges `buffer`, whose memory is used again, for one that holds the result.
  ByteSpan take(size_t size, Buffer& buffer);

  // Acts as if the source ended here.
  void close() {
    start_ = end_;
    has_ended_ = true;
  }

  uint64_t offset() const { return offset_; }
  bool is_bounded() const { return source_->is_bounded(); }
  // Why the source ended early, or empty.
  const std::string& problem() const { return problem_; }

 private:
  Source* source_;
  Buffer buffer_;
  size_t start_ = 0;
  size_t end_ = 0;
  uint64_t offset_ = 0;
  bool has_ended_ = false;
  std::string problem_;
};

}  // namespace nfr::consumer
