#pragma once

#include "utilities/bytes.hpp"

namespace nfr {

// At least as many rows as the DWARF line program at the start of `bytes` makes. A row can take one byte
// there and over a hundred in libdw, so this tells what reading the program will cost.
uint64_t count_line_rows(ByteSpan bytes);

}  // namespace nfr
