#pragma once

#include <algorithm>
#include <memory>
#include <optional>

#include "utilities/bytes.hpp"
#include "utilities/result.hpp"

namespace nfr::consumer {

// The bytes of one input, read once from start to end.
class Source {
 public:
  virtual ~Source() = default;
  // How many bytes were read: 0 only at the end.
  virtual Result<size_t> read(std::span<uint8_t> buffer) = 0;
  // Whether it is known to end, as a pipe or a compressed file is not.
  virtual bool is_bounded() const { return false; }
};

class MemorySource final : public Source {
 public:
  explicit MemorySource(ByteSpan bytes) : rest_(bytes) {}

  Result<size_t> read(std::span<uint8_t> buffer) override {
    const size_t size = std::min(buffer.size(), rest_.size());
    std::copy_n(rest_.begin(), size, buffer.begin());
    rest_ = rest_.subspan(size);
    return size;
  }
  bool is_bounded() const override { return true; }

 private:
  ByteSpan rest_;
};

// The content of gzip data, of which `start` has been read from `rest` already. Comes with the feature zlib.
Result<std::unique_ptr<Source>> decompress(ByteSpan start, Source& rest);

}  // namespace nfr::consumer
