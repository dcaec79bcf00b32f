#pragma once

#include <vector>

#include "transport/records.hpp"
#include "utilities/bytes.hpp"
#include "utilities/hash_map.hpp"

namespace nfr {

// Puts back the stack blocks that one agent has left out. It must be given every sample of that agent, in
// order.
class StackRestorer {
 public:
  // `bytes` follow the record. The result starts at the capture's stack address and is valid until the next
  // call. It ends early at a block that is not at hand, so it is never wrong, only short.
  ByteSpan restore(const CapturedStack& capture, ByteSpan bytes);
  void forget(ThreadId thread) { threads_.erase(thread); }

 private:
  struct Received {
    uint32_t sequence = 0;
    // A bit for each block that is at hand.
    uint32_t known = 0;
    // By index.
    std::vector<uint8_t> blocks;
  };

  HashMap<ThreadId, Received> threads_;
  std::vector<uint8_t> stack_;
};

}  // namespace nfr
