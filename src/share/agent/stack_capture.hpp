#pragma once

// How much of a stack may be read, and the reading, for samples, crashes and events alike. It may run in a
// signal handler.

#include "runtime/agent/agent_port.hpp"

namespace nfr::agent {

// No system has smaller pages, so a block is readable as a whole or not at all.
inline constexpr Address kBlock = agent_port::kMemoryBlock;
// How far to read a stack whose end is unknown, such as a coroutine's.
inline constexpr size_t kMaxUnknownStack = size_t{64} << 10;

struct StackRange {
  Address start;
  size_t size;
  // For a stack whose end is unknown: a bit for each block that must not be read.
  uint32_t absent_blocks = 0;
};

// Where the copy of an interrupted stack begins: as far down the red zone as can be read.
Address start_of_red_zone(Address stack_pointer, const ThreadContext& context);

// For a place in the thread's own stack, which ends at `high`.
StackRange range_of_own_stack(Address start, Address high, size_t limit);
// For a place anywhere else. Unless a fault would be caught, only its own block is surely there.
StackRange range_of_unknown_stack(Address start, size_t limit, bool can_catch_faults);

// Returns how much could be read.
size_t copy_stack(char* to, StackRange range);

}  // namespace nfr::agent
