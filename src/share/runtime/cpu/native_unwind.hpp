#pragma once

#include <functional>

#include "runtime/cpu/frame_rule.hpp"
#include "utilities/bytes.hpp"

namespace nfr {

// A module's file, by the file's own addresses. All of it is untrusted.
struct CodeImage {
  struct Segment {
    Address address = 0;
    ByteSpan bytes;
  };

  // To the end of its segment.
  std::function<ByteSpan(Address)> bytes_at;
  // The first of this ELF type.
  std::function<Segment(uint32_t)> segment;
};

// From tables that only this CPU has, or from the instructions, for code that has no entry in .eh_frame or an
// empty one. For a caller, `address` is one before the return address.
Rule pd_native_unwind_rule(const CodeImage& image, Address address);

}  // namespace nfr
