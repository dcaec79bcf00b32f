#include "symbols/demangle.hpp"

#include <algorithm>

#include "symbols/demangler.hpp"
#include "utilities/text.hpp"

namespace nfr {
namespace {

constexpr size_t kMaxNameLength = 2048;

std::string_view without_compiler_suffix(std::string_view symbol) {
  for (const std::string_view suffix :
       {".cold", ".part.", ".isra.", ".constprop.", ".lto_priv.", ".llvm.", ".localalias", ".__uniq."}) {
    if (const size_t at = symbol.find(suffix); at > 0) symbol = symbol.substr(0, at);
  }
  return symbol;
}

// The items between the last pair of parentheses, unless the signature was cut short.
std::vector<std::string> parameters_of(std::string_view signature) {
  if (signature.size() >= kMaxSignatureLength) return {};
  std::vector<std::string> parameters;
  size_t end = signature.rfind(')');
  int depth = 0;
  for (size_t at = end; end != std::string_view::npos && at-- > 0;) {
    const char letter = signature[at];
    if (depth == 0 && (letter == ',' || letter == '(')) {
      if (at + 1 < end)
        parameters.emplace_back(trim(signature.substr(at + 1, end - at - 1)).substr(0, kMaxNameLength));
      if (letter == '(') {
        std::ranges::reverse(parameters);
        return parameters;
      }
      end = at;
    }
    depth += letter == ')' || letter == '>' || letter == '}'   ? 1
             : letter == '(' || letter == '<' || letter == '{' ? -1
                                                               : 0;
  }
  return {};
}

}  // namespace

FunctionName demangle(std::string_view raw) {
  const std::string symbol(without_compiler_suffix(raw));
  Demangled demangled = is_mangled(symbol) ? run_demangler(symbol) : Demangled{};
  FunctionName name{std::move(demangled.qualified), parameters_of(demangled.signature),
                    !demangled.signature.empty()};
  if (name.qualified.empty()) name.qualified = symbol;
  if (name.qualified.size() > kMaxNameLength)
    name.qualified = name.qualified.substr(0, kMaxNameLength) + "...";
  return name;
}

}  // namespace nfr
