#pragma once

#include <array>

#include "x86_64/instruction.hpp"

namespace nfr {

// An address, in terms of the registers at the start of a path.
struct StackPlace {
  // kLoaded counts from the word at StackEffect::loaded_from.
  enum class Base : uint8_t { kUnknown, kStackPointer, kFramePointer, kLoaded };

  Base base = Base::kUnknown;
  int32_t offset = 0;

  bool is_known() const { return base != Base::kUnknown; }
  // Unknown if it lies beyond any real frame.
  StackPlace operator+(int64_t bytes) const;
  bool operator==(const StackPlace&) const = default;
};

// What the instructions of a path have done to the stack pointer and the frame pointer. Arithmetic on rbp is
// not followed: where rbp is no frame pointer, only its saving and restoring matter.
struct StackEffect {
  void apply(const Instruction& instruction);

  StackPlace stack{StackPlace::Base::kStackPointer};
  StackPlace frame{StackPlace::Base::kFramePointer};
  // Where the path has first stored rbp, and whether it has loaded it from there again.
  StackPlace stored_frame;
  bool has_reloaded_frame = false;
  // Where it has last loaded an rbp that it had not stored.
  StackPlace restored_frame;
  StackPlace loaded_from;
  // Its last change of the stack pointer restored a register that functions must preserve.
  bool is_in_epilogue = false;

 private:
  // A function that GCC has realigned keeps its caller's stack pointer in r10 or r13.
  struct Carrier {
    StackPlace loaded_from;
    bool was_stored = false;
  };

  Carrier* carrier(unsigned number);
  StackPlace place_in(unsigned number) const;
  void store(unsigned number, StackPlace place);
  void load(unsigned number, StackPlace place);
  void pop(unsigned number);
  void assign(unsigned number, unsigned source, int32_t offset);
  void move_stack(StackPlace place);

  std::array<Carrier, 2> carriers_;
};

}  // namespace nfr
