#pragma once

#include "jfr/stacks/stack_encoder.hpp"

namespace nfr::jfr {

// Counts the samples at each instruction, for `nfr annotate`. Were the address part of a stack, each would
// need a whole stack of its own in the file.
class InstructionCounts {
 public:
  InstructionCounts(ChunkWriter& writer, StackEncoder& stacks) : writer_(writer), stacks_(stacks) {}

  // After the frame's stack has been encoded.
  void add(const WalkedFrame& leaf, int64_t samples, Nanos time);
  // Before a chunk ends.
  void write(Nanos now);

 private:
  void forget_other_chunks();

  ChunkWriter& writer_;
  StackEncoder& stacks_;
  // By module id and address; for one chunk, like the keys in them.
  HashMap<std::pair<uint64_t, uint64_t>, events::InstructionSamples> counts_ = dense_map<decltype(counts_)>();
  uint64_t chunk_ = 0;
};

}  // namespace nfr::jfr
