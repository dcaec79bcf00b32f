#pragma once

#include <string>

namespace nfr {

// A longer signature is cut short.
inline constexpr size_t kMaxSignatureLength = 1 << 20;

struct Demangled {
  // Empty if the symbol is not understood.
  std::string qualified;
  // Of C++ alone: it ends with the list of parameters.
  std::string signature;
};

// What the library at hand makes of an untrusted symbol.
Demangled run_demangler(const std::string& symbol);

}  // namespace nfr
