#pragma once

#include "symbols/module_names.hpp"

namespace nfr {

// From its PDB file where the port can read that, and otherwise from its COFF symbols and exports.
std::unique_ptr<ModuleNames> read_pe_names(const Module& module, const DebugPlaces& places);

}  // namespace nfr
