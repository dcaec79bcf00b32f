#pragma once

#include <optional>
#include <string>

#include "symbols/symbol_table.hpp"

namespace nfr {

// If the address is in a procedure linkage table: the symbol that its stub leads to. That is empty for the
// code that all stubs share, and on a CPU whose stubs are not decoded.
std::optional<std::string_view> target_of_plt_stub(const ElfFile& file, const SymbolTable& symbols,
                                                   Address address);

}  // namespace nfr
