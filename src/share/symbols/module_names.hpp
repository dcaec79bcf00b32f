#pragma once

#include <memory>
#include <vector>

#include "symbols/debug_info.hpp"
#include "symbols/debug_places.hpp"
#include "symbols/demangle.hpp"
#include "symbols/module.hpp"

namespace nfr {

struct SourceFrame {
  FunctionName function;
  // 0 if unknown.
  int line = 0;
  bool inlined = false;
  // Empty if unknown.
  std::string file;
  // No symbol holds the code, so its name is an offset.
  bool is_unnamed = false;
};

// The functions and lines of a module, from its symbols and its debug data. Reading those can take seconds,
// here and in any lookup. Addresses are the file's own.
class ModuleNames {
 public:
  // The module must outlive it.
  static std::unique_ptr<ModuleNames> read(const Module& module, const DebugPlaces& places = {});
  // With a debug file that has been found already. The module may then be without content.
  static std::unique_ptr<ModuleNames> read(const Module& module, DebugFile debug_file,
                                           const DebugPlaces& places);
  virtual ~ModuleNames() = default;

  // The calls inlined at `address`, innermost first, then the function that holds it.
  virtual std::vector<SourceFrame> describe(Address address) = 0;
  virtual bool has_lines() const { return false; }
  virtual SourceLine source_line(Address) { return {}; }
  // The start and end of the piece of a function that holds `address`.
  virtual std::optional<std::pair<Address, Address>> extent(Address) const { return std::nullopt; }
};

// For code outside every symbol: MODULE+0xSTART, after the start of its function if that is known.
SourceFrame frame_by_offset(const Module& module, Address start);

}  // namespace nfr
