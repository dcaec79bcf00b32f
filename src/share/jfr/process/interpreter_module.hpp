#pragma once

#include <set>

#include "interpreters/dialect.hpp"
#include "symbols/module_map.hpp"

namespace nfr::jfr {

// A program or library that is an interpreter. All processes that load it share this. Addresses are the
// file's own.
struct InterpreterModule {
  // Null if the module is none.
  static std::shared_ptr<InterpreterModule> of(const Module& module);

  const interpreters::Dialect& dialect() const { return dialect_of(interpreter); }
  // As in "Python 3.11".
  std::string title() const;
  // Why its frames cannot be read. Empty if they can.
  std::string why_refused() const;
  interpreters::Interpreter loaded_at(const MappedModule& mapped) const;

  interpreters::Interpreter interpreter;
  ModuleId module = 0;
  // It is a library or program of its own, and not linked into another program.
  bool is_apart = false;

  // What is known of its loop: the stretches of its code, and the calls that lead there. A compiler moves the
  // loop's rare cases elsewhere, and those are then known by their caller.
  std::vector<std::pair<Address, Address>> loop_code;
  std::set<Address> loop_callers;

  // Since they were last written: the stacks with interpreted code, and those of them that lack its frames.
  uint64_t stacks = 0;
  uint64_t failures = 0;
  bool has_stacks_without_chains = false;
  // Ever: a source has been able to give its frames.
  bool has_chains = false;
};

// The interpreter that a process has loaded, if any.
struct ProcessInterpreter {
  std::shared_ptr<InterpreterModule> module;
  interpreters::Interpreter loaded;
  // Of the address space that has been searched.
  uint64_t searched_version = UINT64_MAX;
};

}  // namespace nfr::jfr
