#pragma once

#include <optional>

#include "symbols/elf_file.hpp"

namespace nfr {

// Where the pieces of one unit lie in the sections of a .dwp file.
struct PackagedUnit {
  struct Piece {
    uint64_t offset = 0;
    uint64_t size = 0;

    ByteSpan of(ByteSpan section) const { return slice(section, offset, size); }
  };

  Piece info;
  Piece abbreviations;
  Piece string_offsets;
  Piece range_lists;
};

// `index` is the file's .debug_cu_index, in the form of DWARF 5 or in GNU's earlier one.
std::optional<PackagedUnit> find_packaged_unit(const ElfFile& package, ByteSpan index, uint64_t unit_id);

}  // namespace nfr
