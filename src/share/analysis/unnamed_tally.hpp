#pragma once

#include "analysis/stack_decoder.hpp"
#include "utilities/unnamed_code.hpp"

namespace nfr::analysis {

// Counts the samples of one chunk that fell into code without a name.
class UnnamedTally {
 public:
  explicit UnnamedTally(const consumer::Chunk& chunk);

  // Null unless the chunk is nfr's.
  const consumer::Type* library_type() const { return library_type_; }
  void add_library(ByteSpan event) { libraries_.push_back(event); }
  // Leaf first, as places in `functions`.
  void add(std::span<const FunctionId> frames, const std::vector<Function>& functions, uint64_t count);
  std::vector<UnnamedCode> by_module(StackDecoder& decoder) const;

 private:
  const consumer::Chunk& chunk_;
  const consumer::Type* library_type_;
  std::vector<ByteSpan> libraries_;
  // By the first function outside the kernel.
  std::vector<uint64_t> samples_;
};

}  // namespace nfr::analysis
