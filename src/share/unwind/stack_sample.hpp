#pragma once

#include <optional>
#include <vector>

#include "runtime/cpu/cpu_abi.hpp"
#include "utilities/bytes.hpp"

namespace nfr {

// All that is kept of a thread at one moment. None of it is trusted.
struct StackSample {
  Frame top;
  Address stack_address;
  ByteSpan stack;
  // The other registers of `top` mean nothing, as for a blocked thread that was not stopped.
  bool only_pc_and_sp = false;
  // More of it, copied at the same moment: the stack that the thread has switched from, or what lies beyond
  // a stretch without frames.
  Address other_address = 0;
  ByteSpan other_stack{};
  // The return addresses that the chain of frame pointers led to at that moment, innermost first, on whatever
  // stack. They mean nothing where the code keeps no such chain.
  std::span<const Address> chained_returns{};

  std::optional<Address> word_at(Address address) const {
    if (const std::optional<Address> word = word_in(stack, address - stack_address)) [[likely]]
      return word;
    return word_in(other_stack, address - other_address);
  }

 private:
  static std::optional<Address> word_in(ByteSpan bytes, Address offset) {
    if (offset >= bytes.size() || bytes.size() - offset < sizeof(Address)) return std::nullopt;
    Address word = 0;
    std::memcpy(&word, bytes.data() + offset, sizeof word);
    return word;
  }
};

// What a StackSample's `other_address` and `other_stack` refer to.
struct OtherStack {
  Address address = 0;
  std::vector<uint8_t> bytes;
};

}  // namespace nfr
