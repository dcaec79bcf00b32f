#pragma once

#include <functional>

#include "runtime/ids.hpp"
#include "utilities/bytes.hpp"

namespace nfr {

// How to get from one instruction to its caller, as far as a few registers can say it.
struct Rule {
  enum class Kind : uint8_t {
    // There is no unwind data, or it is damaged.
    kNone,
    // The caller's stack pointer is the stack or the frame pointer, plus `frame_size`.
    kFromStackPointer,
    kFromFramePointer,
    // The same, as `details` say.
    kDetailed,
    // It takes an expression, which libunwind evaluates.
    kComplex,
    // The kinds from here on lead to no caller by themselves. This is a thread's first function.
    kRoot,
    // The function may have switched stacks, so what lies above it need not be its caller. `frame_size` is
    // as on the stack that it was called on.
    kOtherStack,
    // A signal's handler returns here. The interrupted context lies `frame_size` above the stack pointer.
    kSignalReturn,
  };

  // Registers are indexes into Frame::registers. All but the stack and the frame pointer are known only in
  // the frame that was interrupted.
  struct Details {
    static constexpr uint8_t kInMemory = 0xff;

    uint8_t base = 0;
    uint8_t return_address = kInMemory;
    uint8_t frame_pointer = kInMemory;
    // The caller's stack pointer is not the base plus `frame_size`, but is stored there.
    bool is_chained : 1 = false;
    // The offset counts from the base, not from the caller's stack pointer.
    bool return_address_from_base : 1 = false;
    bool frame_pointer_from_base : 1 = false;
    // Its offset counts from the frame pointer itself, for as long as that points into this frame.
    bool frame_pointer_from_itself : 1 = false;
    // Added to a stack pointer that is stored.
    int8_t chain_offset = 0;
  };

  Kind kind = Kind::kNone;
  // The caller was interrupted, so its address is not a return address.
  bool is_signal_frame = false;
  int32_t frame_size = 0;
  // From the caller's stack pointer. 0 means that the frame pointer is unchanged.
  int32_t return_address_offset = 0;
  int32_t frame_pointer_offset = 0;
  Details details{};
  // Of Kind::kNone: as a caller, it is the root.
  bool may_begin_threads = false;
  // Of Kind::kNone: the module had no .debug_frame, but its debug file may yet bring one.
  bool awaits_debug_frames = false;
};

}  // namespace nfr
