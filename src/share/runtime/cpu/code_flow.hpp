#pragma once

// Unwind rules for code that has none, read by following its instructions.

#include <functional>

#include "runtime/cpu/frame_rule.hpp"
#include "utilities/bytes.hpp"

namespace nfr {

// A module's code, by the file's own addresses. All of it is untrusted.
struct FlowImage {
  // To the end of its segment.
  std::function<ByteSpan(Address)> bytes_at;
  // Whether the call that ends there is known to be the last of its function, so that it never returns.
  std::function<bool(Address)> ends_function;
};

// As constructed it promises nothing.
struct FlowResult {
  // It found the instruction, or the return, that it looked for.
  bool has_arrived = false;
  // Some path could not be followed to its end.
  bool has_unknown_exits = true;
  // The path led past a call. If that never returns, what follows it is not its continuation.
  bool passed_a_call = false;
  // For the instruction in question. Of Kind::kNone where the path has lost track of the frame.
  Rule rule;
  unsigned instructions_read = 0;
};

// False in a port whose results never promise anything.
extern const bool kFollowsCode;

// In both, `address` is the start of an instruction or the last byte of a call.

// From the target of a call to `address`, also through tail calls.
FlowResult pd_flow_from_entry(const FlowImage& image, Address entry, Address address);
// From `address` to a return.
FlowResult pd_flow_to_return(const FlowImage& image, Address address, bool is_in_call);

}  // namespace nfr
