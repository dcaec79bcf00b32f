#pragma once

#include <elfutils/libdw.h>

#include <string>

namespace nfr {

// What stands before a C++ function's own name, such as "(anonymous namespace)::Reader::". GCC gives no
// linkage name, which would hold that, to a function that other files cannot call.
std::string scope_of_function(Dwarf_Die function);

}  // namespace nfr
