#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "symbols/debug_file.hpp"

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
  // Empty if it is unknown, and if the inlined calls here are. It lasts as long as the DebugInfo.
  std::string_view file;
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

// Unlike a separate debug file.
inline bool has_code(const ElfFile& file) { return file.section(".text") != nullptr; }

// Lines and inlined calls from DWARF. The file must outlive it.
class DebugInfo {
 public:
  // Null if the file has no DWARF, if the budget of `places` has no room for it, or if it cannot be read,
  // which is reported.
  static std::unique_ptr<DebugInfo> open(const ElfFile& file, const FileOrigin& origin,
                                         const std::string& module_path, const DebugPlaces& places);
  virtual ~DebugInfo() = default;

  // Innermost first. The last is the function that holds the code; there is always that one.
  virtual std::vector<SourcePosition> positions(Address address) = 0;
  // Of the innermost.
  virtual SourceLine source_line(Address address) = 0;
};

}  // namespace nfr
