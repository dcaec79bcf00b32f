#pragma once

#include "runtime/agent/agent_port.hpp"
#include "transport/records.hpp"

namespace nfr::agent {

// The outer part of a deep stack seldom changes between two samples. Reading it, from the program's own
// cache, costs a fraction of writing it to memory that the recorder has just had. So a block is sent only if
// its fingerprint differs from the one last sent.
class BlockSelection {
 public:
  // For the `size` bytes that end at the top of the thread's own stack. It selects nothing if they are few.
  BlockSelection(AgentThread& thread, size_t size);

  // Of the stack, and of the record.
  size_t bytes_covered() const { return blocks_.count * StackBlocks::kSize; }
  size_t bytes_to_send() const;

  // Until this has returned, the thread's fingerprints count for nothing.
  StackBlocks send(char* to);

 private:
  AgentThread& thread_;
  StackBlocks blocks_{};
  uint32_t known_ = 0;
};

}  // namespace nfr::agent
