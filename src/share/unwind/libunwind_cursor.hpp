#pragma once

#include <memory>

#include "symbols/module_map.hpp"
#include "unwind/stack_sample.hpp"

namespace nfr {

// libunwind, reading a copied stack and the modules' files in place of a process.
class LibunwindCursor {
 public:
  enum class Step { kMoved, kReachedRoot, kFailed };
  // Its cache goes by address alone, so it is right only while every start is given the same modules.
  enum class Caching { kOff, kOn };

  explicit LibunwindCursor(Caching caching = Caching::kOff);
  LibunwindCursor(const LibunwindCursor&) = delete;
  ~LibunwindCursor();

  // `frame.pc` is the address to look up: for a caller, one inside its call. The sample and the map must
  // stay as they are until the next start.
  bool start(const Frame& frame, const StackSample& sample, const ModuleMap& modules);
  Step step();
  // 0 for one that cannot be recovered.
  Address pc() const;
  Address value_of(unsigned dwarf_register) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace nfr
