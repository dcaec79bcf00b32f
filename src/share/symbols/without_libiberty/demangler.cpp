#include "symbols/demangler.hpp"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

namespace nfr {
namespace {

// The C++ runtime's demangler cannot be stopped, and its output can grow with the power of its input.
constexpr size_t kMaxSafeSymbolLength = 256;

// Less the parameters, and the return type that a template has.
std::string name_in(std::string_view signature) {
  size_t start = 0;
  size_t end = signature.size();
  int depth = 0;
  const size_t last = signature.rfind(')');
  for (size_t at = last + 1; last != std::string_view::npos && at-- > 0;) {
    // An operator's own brackets and blanks are part of the name.
    if (const size_t word = signature.rfind("operator", at);
        end != signature.size() && depth == 0 && word < at && signature.find("::", word) > at) {
      at = word;
    }
    const char letter = signature[at];
    depth += letter == ')' || letter == '>' || letter == '}'   ? 1
             : letter == '(' || letter == '<' || letter == '{' ? -1
                                                               : 0;
    if (depth == 0 && end == signature.size()) end = at;
    if (depth == 0 && letter == ' ' && signature[end - 1] == '>') {
      start = at + 1;
      break;
    }
  }
  return std::string(signature.substr(start, end - start));
}

}  // namespace

Demangled run_demangler(const std::string& symbol) {
  if (symbol.size() > kMaxSafeSymbolLength) return {};
  const std::unique_ptr<char, decltype(&std::free)> text(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  return text != nullptr ? Demangled{name_in(text.get()), text.get()} : Demangled{};
}

}  // namespace nfr
