#pragma once

// Finds where an interpreter's frames belong among the native ones.

#include "jfr/process/interpreter_module.hpp"
#include "jfr/stacks/interpreted_code.hpp"
#include "unwind/walker.hpp"

namespace nfr::jfr {

struct SplicedPiece {
  // They are the callers of this native frame, which is as a rule the interpreter's loop that runs them.
  size_t native_frame;
  std::span<const Chain::Link> links;
};

// Innermost first. Nothing if the chain is torn or does not fit the native stack.
std::optional<std::vector<SplicedPiece>> splice(const Chain& chain, const Walk& walk,
                                                InterpreterModule& interpreter);

// Whether the stack has a frame of the interpreter's loop, as far as that is known.
bool runs_loop(const Walk& walk, InterpreterModule& interpreter);
// For a thread that is waiting.
bool waits_for_global_lock(const Chain& chain, const Walk& walk, const InterpreterModule& interpreter);

}  // namespace nfr::jfr
