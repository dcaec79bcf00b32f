#include "agent/stack_capture.hpp"

#include <algorithm>
#include <bit>

#include "runtime/cpu/cpu_abi.hpp"
#include "runtime/cpu/stack_copy.hpp"
#include "runtime/host/crash_protection.hpp"

namespace nfr::agent {
namespace {

// Not with zeros, which a walker would take for the end of a whole stack.
void mark_unread(char* to, size_t size) {
  for (size_t at = 0; at < size; at += sizeof(Address))
    *reinterpret_cast<volatile Address*>(to + at) = ~Address{0};
}

}  // namespace

Address start_of_red_zone(Address stack_pointer, const ThreadContext& context) {
  const Address block = stack_pointer & ~(kBlock - 1);
  const Address start = (stack_pointer - kCpuAbi.red_zone) & ~(sizeof(Address) - 1);
  if (stack_pointer - block >= kCpuAbi.red_zone) return start;
  // The block below may be a guard, or unmapped. If it is not in memory, nothing has been put there.
  Address word = 0;
  const bool is_readable = block != 0 && agent_port::can_catch_faults(context, true) &&
                           (agent_port::resident_blocks(block - kBlock, 1) & 1) != 0 &&
                           copy_stack(reinterpret_cast<char*>(&word), {start, sizeof word}) != 0;
  return is_readable ? start : block;
}

StackRange range_of_own_stack(Address start, Address high, size_t limit) {
  return {start, start < high ? std::min<size_t>(high - start, limit) & ~(sizeof(Address) - 1) : 0};
}

// What lies above it may be anything, so only what is in memory is read. A gap need not be its end, since a
// large frame may have pages that were never touched.
StackRange range_of_unknown_stack(Address start, size_t limit, bool can_catch_faults) {
  const Address first = start & ~(kBlock - 1);
  const auto count = static_cast<uint32_t>(std::min<size_t>(kMaxUnknownStack + kBlock, limit) / kBlock);
  const uint32_t resident = (can_catch_faults ? agent_port::resident_blocks(first, count) : 0) | 1;
  return {start, first + static_cast<Address>(std::bit_width(resident)) * kBlock - start, ~resident};
}

size_t copy_stack(char* to, StackRange range) {
  volatile size_t copied = 0;
  ThreadCrashProtection::call([&] {
    while (copied < range.size) {
      const Address from = range.start + copied;
      const size_t step = std::min<size_t>(range.size - copied, kBlock - from % kBlock);
      const Address block = from / kBlock - range.start / kBlock;
      if (range.absent_blocks != 0 && (range.absent_blocks >> block & 1) != 0) {
        mark_unread(to + copied, step);
      } else {
        pd_copy_words(to + copied, reinterpret_cast<const void*>(from), step);
      }
      copied = copied + step;
    }
  });
  return copied;
}

}  // namespace nfr::agent
