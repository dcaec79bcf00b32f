#include "runtime/cpu/return_address.hpp"

#include "runtime/cpu/frame_rule.hpp"

namespace nfr {

// A signature fills the bits above the address, and how many those are is up to the kernel. xpaclri knows,
// needs no key, and does nothing on a CPU that cannot sign.
Address pd_return_address(Address word) {
  register Address link asm("x30") = word;
  asm("hint #7" : "+r"(link));
  return link;
}

}  // namespace nfr
