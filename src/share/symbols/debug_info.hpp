#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "symbols/debug_places.hpp"
#include "symbols/elf_file.hpp"

namespace nfr {

struct SourcePosition {
  // The symbol of an inlined function; empty for the function that holds the code.
  std::string_view inlined_symbol;
  // 0 if unknown.
  int line = 0;
  // Of an inlined C++ function whose symbol is its bare name: what stands before that.
  std::string scope;
  // Of the function that holds the code, if the debug data names it.
  std::string_view own_symbol;
};

struct SourceLine {
  // Empty if unknown.
  std::string file;
  int line = 0;

  bool operator==(const SourceLine&) const = default;
};

inline bool has_dwarf(const ElfFile& file) {
  return file.section(".debug_info") != nullptr || file.section(".zdebug_info") != nullptr;
}

// Lines and inlined calls from DWARF. The file must outlive it.
class DebugInfo {
 public:
  // Null if the file has no usable DWARF, or the budget of `places` has no room for it.
  static std::unique_ptr<DebugInfo> open(const ElfFile& file, const DebugPlaces& places);
  virtual ~DebugInfo() = default;

  // Innermost first. The last is the function that holds the code; there is always that one.
  virtual std::vector<SourcePosition> positions(Address address) = 0;
  // Of the innermost.
  virtual SourceLine source_line(Address address) = 0;
};

}  // namespace nfr
