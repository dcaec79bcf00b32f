#pragma once

// Ways to a caller for code that has no unwind data.

#include "runtime/call_site.hpp"
#include "symbols/module_map.hpp"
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

std::optional<CallSite> call_before(Address return_address, const MappedModule& mapped);

// Follows the frame pointer if it leads to something that looks like a frame.
std::optional<WalkPosition> caller_by_frame_pointer(const WalkPosition& position, const StackSample& sample,
                                                    const ModuleMap& modules);

// Whether `word` follows a call that could have led to `callee`. It may still be a stale one.
bool could_return_from(Address word, Address callee, const ModuleMap& modules);

// Whether a thread or coroutine begins at `pc`, which has no unwind data.
bool is_entry_code(Address pc, const ModuleMap& modules);

}  // namespace nfr
