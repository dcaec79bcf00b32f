#pragma once

// Puts a thread's registers and stack into a record of the ring. No other capture may interrupt it.

#include "agent/agent_state.hpp"
#include "agent/chains.hpp"
#include "agent/stack_blocks.hpp"
#include "agent/stack_capture.hpp"
#include "runtime/cpu/stack_copy.hpp"
#include "runtime/machine/clock.hpp"

namespace nfr::agent {

StackRange range_to_copy(const AgentThread& thread, const ThreadContext& context, Address stack_pointer);
StackRange range_at_crash(const AgentThread& thread, const ThreadContext& context, Address stack_pointer);

// Ends `stack` before the gap, if it reaches that, and returns what lies between the gap and `stack_high`.
inline StackRange split_at(interpreters::StackGap gap, StackRange& stack, Address stack_high) {
  if (gap.start - stack.start >= stack.size || !gap.is_within(stack.start, stack_high - stack.start))
    return {0, 0};
  stack.size = (gap.start - stack.start) & ~(sizeof(Address) - 1);
  return range_of_own_stack(gap.end, stack_high, kMaxUnknownStack);
}

// Null if it could not be taken. Otherwise the caller fills in the rest and commits it.
template <typename Record>
Record* capture(AgentThread& thread, const ThreadContext& context, const Frame& top) {
  constexpr bool kIsCrash = Record::kKind == RecordKind::kCrash;
  const std::optional<ModuleKnowledge> modules = tell_of_modules(context);
  if (!modules && !kIsCrash) return nullptr;

  StackRange stack =
      (kIsCrash ? range_at_crash : range_to_copy)(thread, context, top.registers[kCpuAbi.stack_pointer]);
  const interpreters::ChainSummary chain = send_chain(thread, context, top, stack);
  const bool is_own_stack = stack.start >= thread.stack_low && stack.start < thread.stack_high;
  const StackRange outer = is_own_stack ? split_at(chain.gap, stack, thread.stack_high) : StackRange{0, 0};
  const bool reaches_top = stack.start + stack.size == thread.stack_high;
  BlockSelection blocks(thread, reaches_top && !kIsCrash ? stack.size : 0);
  stack.size -= blocks.bytes_covered();
  auto* record = g_ring.reserve<Record>(stack.size + blocks.bytes_to_send() + outer.size);
  if (record == nullptr && kIsCrash) {
    stack.size = std::min(stack.size, kMaxUnknownStack);
    record = g_ring.reserve<Record>(stack.size + outer.size);
  }
  if (record == nullptr) return nullptr;
  CapturedStack& capture = record->capture;
  capture.time = os::monotonic_time();
  capture.thread = thread.id;
  capture.modules = modules.value_or(ModuleKnowledge::kUnsettled);
  capture.chain = chain;
  capture.stack_address = stack.start;
  pd_copy_words(&capture.top, &top, offsetof(Frame, registers) + kCpuAbi.register_count * sizeof(Address));
  auto* bytes = reinterpret_cast<char*>(record + 1);
  capture.stack_size = static_cast<uint32_t>(copy_stack(bytes, stack));
  if (capture.stack_size != stack.size) return record;
  capture.blocks = blocks.send(bytes + stack.size);
  if (outer.size > 0) capture.outer_size = static_cast<uint32_t>(copy_stack(bytes + stack.size, outer));
  return record;
}

}  // namespace nfr::agent
