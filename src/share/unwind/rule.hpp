#pragma once

#include "symbols/frame_table.hpp"

namespace nfr {

// How to get from one instruction to its caller, as far as the stack and frame pointers can say it.
struct Rule {
  enum class Kind : uint8_t {
    // There is no unwind data, or it is damaged.
    none,
    // The caller's stack pointer is the stack or the frame pointer, plus `frame_size`.
    from_stack_pointer,
    from_frame_pointer,
    // It takes other registers or an expression, which libunwind evaluates.
    complex,
    // The kinds from here on end a walk. This is a thread's first function.
    root,
    // The function may have switched stacks, so what lies above it need not be its caller.
    other_stack,
  };

  Kind kind = Kind::none;
  // The caller was interrupted, so its address is not a return address.
  bool is_signal_frame = false;
  int32_t frame_size = 0;
  // From the caller's stack pointer. 0 means that the frame pointer is unchanged.
  int32_t return_address_offset = 0;
  int32_t frame_pointer_offset = 0;
};

// Runs the entry's instructions up to `address`.
Rule compile_rule(const FrameEntry& entry, Address address);

}  // namespace nfr
