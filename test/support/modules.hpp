#pragma once

// The modules that tests read and walk.

#include "symbols/module_map.hpp"
#include "symbols/module_names.hpp"

namespace nfr::test {

// Throws if the file cannot be read.
std::shared_ptr<const Module> open_module(const std::string& path);

struct Extent {
  Address start;
  Address size;
};

// From .symtab, without the code under test's choice among names. Throws if there is no such symbol.
Extent find_symbol(const Module& module, std::string_view name);

}  // namespace nfr::test
