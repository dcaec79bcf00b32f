#pragma once

// A small ELF file with the table that Go's linker would write, so that the tests need no Go.

#include <vector>

#include "runtime/ids.hpp"

namespace nfr::test::go {

enum class Version { kV118, kV120, kV126 };

// In the order of their code. Each moves the stack pointer by its frame's size after its prologue.
enum Function { kLeaf, kColdPath, kGoexit, kSystemstack, kMcall, kAsyncPreempt, kFunctionCount };

inline constexpr Address kText = 0x1000;
inline constexpr Address kFunctionSize = 32;
inline constexpr Address kPrologueSize = 4;
// Of all but the leaf, which has none.
inline constexpr Address kFrameSize = 16;
// The last bytes of each function are inlined code. Before them, line 10 is the prologue and 8 the rest.
inline constexpr Address kInlinedSize = 8;

constexpr Address start_of(Function function) { return kText + function * kFunctionSize; }

std::vector<uint8_t> program(Version version);

}  // namespace nfr::test::go
