#pragma once

// The one interface to the interpreters. What each needs is in its own folder.

#include <array>

#include "interpreters/chain.hpp"

namespace nfr::interpreters {

enum class Language : uint8_t { kNone, kPython, kRuby };
enum class Refusal : uint8_t { kNone, kVersion, kBuild, kProcessor };

struct Interpreter {
  Language language = Language::kNone;
  Refusal refusal = Refusal::kNone;
  // Both are 0 if they cannot be told.
  uint8_t major = 0;
  uint8_t minor = 0;
  // Where its library or program is loaded, as far as code goes.
  Address code_start = 0;
  Address code_end = 0;
  // The rest is its language's own.
  std::array<Address, 2> variables{};
  std::array<uint16_t, 24> layout{};

  bool is_readable() const { return language != Language::kNone && refusal == Refusal::kNone; }
};

// The symbols that one module exports. `find` gives 0 for one that it lacks.
struct Exports {
  Address (*find)(const void* module, const char* name);
  const void* module;

  Address operator[](const char* name) const { return find(module, name); }
};

// A thread that stands still.
struct ThreadPlace {
  // Its pthread_t, or 0 if that is not known. Then it is taken to lie above the stack, unless the thread is
  // the first.
  Address handle;
  bool is_first;
  Address stack_pointer;
  Address stack_end;
  Address pc;
  std::span<const Address> registers;
  // What the last walk of this thread has left for the next. It starts as 0.
  Address& hint;
};

// Its language is kNone if the module is no interpreter.
Interpreter identify(const Exports& exports, Memory& memory);
void walk_chain(const Interpreter& interpreter, const ThreadPlace& thread, Memory& memory,
                ChainBuilder& chain);

}  // namespace nfr::interpreters
