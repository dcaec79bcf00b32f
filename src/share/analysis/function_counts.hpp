#pragma once

#include "analysis/profile.hpp"

namespace nfr::analysis {

struct FunctionCount {
  FunctionId function = 0;
  // The samples that have it on top of the stack.
  uint64_t self = 0;
  // The samples that have it anywhere in the stack, however often.
  uint64_t total = 0;
};

// Self and total by function. It keeps no stacks.
class FunctionCounts {
 public:
  // Leaf first.
  void add(std::span<const FunctionId> frames, uint64_t count);
  void add(const ChunkSamples& samples) {
    for (const ChunkSamples::Stack& stack : samples.stacks) add(samples.frames_of(stack), stack.count);
  }

  // Those with samples, by self, then total, then name.
  std::vector<FunctionCount> ranked(const FunctionTable& functions) const;

 private:
  struct Entry {
    uint64_t self = 0;
    uint64_t total = 0;
    uint64_t last_stack = 0;
  };

  std::vector<Entry> entries_;
  uint64_t stacks_ = 0;
};

}  // namespace nfr::analysis
