#pragma once

#include <string_view>
#include <vector>

#include "symbols/pe_file.hpp"

namespace nfr {

// The functions of a PE file, from its COFF symbols and its exports. The file must outlive it.
class PeSymbols {
 public:
  explicit PeSymbols(const PeFile& file);

  struct Function {
    // The address itself where that is not known.
    Address start;
    // Empty if it has none.
    std::string_view name;
  };
  // Neither kind of symbol has a size, so a name reaches as far as the entry in .pdata that it stands at.
  Function find(Address address) const;

 private:
  struct Entry {
    Address start;
    // Exports come after the symbols of the same address.
    bool is_export;
    // From the name's first byte. Its end is looked for only when it is used.
    ByteSpan name;
  };

  void add_symbols();
  void add_exports();
  const Entry* entry_before(Address address) const;
  bool reaches(const Entry& entry, Address address) const;

  const PeFile& file_;
  // By start.
  std::vector<Entry> entries_;
};

}  // namespace nfr
