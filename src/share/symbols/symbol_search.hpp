#pragma once

// Questions that are asked seldom enough to go through all of a file's symbols.

#include <span>

#include "symbols/elf_file.hpp"

namespace nfr {

struct FoundSymbol {
  // Mangled. It points into the file.
  std::string_view name;
  Address start = 0;
  Address end = 0;
};

// The variable that holds `address`.
std::optional<FoundSymbol> find_variable(const ElfFile& file, Address address);
// The symbols that the file exports whose names begin with any of these.
std::vector<FoundSymbol> find_exported(const ElfFile& file, std::span<const std::string_view> prefixes);
// One that the file defines under any of these names.
std::optional<FoundSymbol> find_defined(const ElfFile& file, std::span<const std::string_view> names);

}  // namespace nfr
