#pragma once

// What only the recorder needs of an interpreter: how its names and lines read, and how its native frames
// look.

#include <string>
#include <string_view>

#include "interpreters/interpreter.hpp"

namespace nfr::interpreters {

struct LineTable {
  int first_line = 0;
  std::string lines;
  std::string index;
};

struct Dialect {
  // For people, and as a recording has it.
  std::string_view title;
  std::string_view id;
  std::string_view supported_versions;
  // 0 if it cannot be told. Neither argument is trusted.
  int (*line_at)(const Interpreter& interpreter, const LineTable& table, uint64_t position);
  std::string (*qualified_name)(std::string_view owner, char separator, std::string_view name);
  // Empty if it is not exported.
  std::string_view loop_symbol;
  // For a program that has the interpreter linked into it.
  bool (*is_own_function)(std::string_view name);
  std::string_view lock_label;
  // For a thread that the interpreter has put to wait for a condition: whether that is for the global lock.
  // `callers` are the exported names of the interpreter's frames that lead there.
  bool (*waits_for_lock)(const ChainSummary& chain, std::span<const std::string_view> callers);
};

namespace python {
extern const Dialect kDialect;
}
namespace ruby {
extern const Dialect kDialect;
}

inline const Dialect& dialect_of(const Interpreter& interpreter) {
  return interpreter.language == Language::kPython ? python::kDialect : ruby::kDialect;
}

}  // namespace nfr::interpreters
