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

// Null if it could not be taken. Otherwise the caller fills in the rest and commits it.
template <typename Record>
Record* capture(AgentThread& thread, const ThreadContext& context, const Frame& top) {
  constexpr bool kIsCrash = Record::kKind == RecordKind::kCrash;
  const std::optional<ModuleKnowledge> modules = tell_of_modules(context);
  if (!modules && !kIsCrash) return nullptr;

  StackRange stack =
      (kIsCrash ? range_at_crash : range_to_copy)(thread, context, top.registers[kCpuAbi.stack_pointer]);
  const interpreters::ChainSummary chain = send_chain(thread, context, top, stack);
  const bool reaches_top = stack.start + stack.size == thread.stack_high;
  BlockSelection blocks(thread, reaches_top && !kIsCrash ? stack.size : 0);
  stack.size -= blocks.bytes_covered();
  auto* record = g_ring.reserve<Record>(stack.size + blocks.bytes_to_send());
  if (record == nullptr && kIsCrash) {
    stack.size = std::min(stack.size, kMaxUnknownStack);
    record = g_ring.reserve<Record>(stack.size);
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
  if (capture.stack_size == stack.size) capture.blocks = blocks.send(bytes + stack.size);
  return record;
}

}  // namespace nfr::agent
