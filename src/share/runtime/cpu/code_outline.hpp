#pragma once

#include <vector>

#include "runtime/ids.hpp"
#include "utilities/bytes.hpp"

namespace nfr {

// What a function's instructions tell of its frame, and of where it may go without returning first.
// As constructed it promises nothing.
struct CodeOutline {
  // How far, at least, the stack pointer lies below the frame pointer once the prologue has run.
  Address least_frame_size = 0;
  // It is never further, except for the arguments of a call.
  bool frame_is_fixed = false;
  // How many times a frame pointer is set up.
  unsigned prologues = 0;
  // The targets of direct jumps out of the code.
  std::vector<Address> exits;
  bool has_unknown_exits = true;
  // It begins by jumping on through a pointer, as the linker's stubs do.
  bool is_stub = false;
};

// `code` is untrusted, and its first instruction is at `start`.
CodeOutline pd_outline(ByteSpan code, Address start);

}  // namespace nfr
