#pragma once

#include "jfr/stacks/stack.hpp"

namespace nfr::jfr {

// Counts the samples at each instruction, for `nfr annotate`. Were the address part of a stack, each would
// need a whole stack of its own in the file.
class InstructionCounts {
 public:
  explicit InstructionCounts(ChunkWriter& writer) : writer_(writer) {}

  // For the stack's first frame, if that is in a module.
  void add(const Stack& stack, const StackKeys& keys, int64_t samples, Nanos time);
  // Before a chunk ends.
  void write(Nanos now);

 private:
  ChunkWriter& writer_;
  // By module and offset. A chunk that could not be stored takes them with it, as it does its samples.
  PerChunk<HashMap<std::pair<uint64_t, uint64_t>, events::InstructionSamples>> counts_;
};

}  // namespace nfr::jfr
