#pragma once

#include <optional>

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

  std::optional<Address> word_at(Address address) const {
    const Address offset = address - stack_address;
    if (offset >= stack.size() || stack.size() - offset < sizeof(Address)) return std::nullopt;
    Address word = 0;
    std::memcpy(&word, stack.data() + offset, sizeof word);
    return word;
  }
};

}  // namespace nfr
