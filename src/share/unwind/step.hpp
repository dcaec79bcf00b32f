#pragma once

// From a frame to its caller, by a rule. The caller's pc is then its return address.

#include "runtime/cpu/frame_rule.hpp"
#include "runtime/cpu/return_address.hpp"
#include "unwind/stack_sample.hpp"

namespace nfr {

// The registers that the walker carries from frame to frame.
struct WalkPosition {
  // The interrupted instruction, or else one byte before the return address, inside the call.
  Address pc;
  Address stack_pointer;
  Address frame_pointer;
};

// It leads outside every stack, so a rule that needs it fails without a test on the fast path.
inline constexpr Address kUnknownFramePointer = 0;

inline Address return_address_in(Address word) {
  return kCpuAbi.encodes_return_address ? pd_return_address(word) : word;
}

inline std::optional<WalkPosition> step_by_rule(const Rule& rule, const WalkPosition& position,
                                                const StackSample& sample) {
  const Address base =
      rule.kind == Rule::Kind::kFromStackPointer ? position.stack_pointer : position.frame_pointer;
  const Address caller_stack = base + static_cast<Address>(rule.frame_size);
  const std::optional<Address> return_address =
      sample.word_at(caller_stack + static_cast<Address>(rule.return_address_offset));
  // Where a return address is saved in the caller's frame, a function may have done so before it has its own.
  if (!return_address || caller_stack < position.stack_pointer + (rule.return_address_offset < 0 ? 1 : 0))
    return std::nullopt;
  WalkPosition caller{return_address_in(*return_address), caller_stack, position.frame_pointer};
  if (rule.frame_pointer_offset != 0) {
    // In an epilogue the slot may lie below the copy. By then the register has been restored.
    const Address slot = caller_stack + static_cast<Address>(rule.frame_pointer_offset);
    caller.frame_pointer = sample.word_at(slot).value_or(position.frame_pointer);
  }
  return caller;
}

// For Rule::Kind::kDetailed. `registers` are the frame's own, if they are known.
std::optional<WalkPosition> step_by_details(const Rule& rule, const WalkPosition& position,
                                            const StackSample& sample, const Frame* registers);

// For a rule of any kind, with no other registers than the position's.
std::optional<WalkPosition> step_by_any(const Rule& rule, const WalkPosition& position,
                                        const StackSample& sample);

}  // namespace nfr
