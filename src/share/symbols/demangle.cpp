#include "symbols/demangle.hpp"

// Or libiberty declares a basename that clashes with the C library's.
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#include <algorithm>
#include <csetjmp>

#include "utilities/text.hpp"

namespace nfr {
namespace {

// The demangler's stack grows with the symbol.
constexpr size_t kLongestSymbol = 8192;
constexpr size_t kLongestName = 2048;
constexpr size_t kLongestOutput = 32 * kLongestName;

using Demangler = int (*)(const char*, int, demangle_callbackref, void*);

struct Output {
  std::string text;
  std::jmp_buf when_full;
};

// Back references let a short symbol stand for terabytes, and jumping out is the only way to stop a
// demangler.
bool run_into(Output& output, Demangler demangler, const std::string& symbol, int options) {
  const auto append = [](const char* part, size_t size, void* target) {
    auto& whole = *static_cast<Output*>(target);
    if (whole.text.append(part, size).size() >= kLongestOutput) std::longjmp(whole.when_full, 1);
  };
  if (setjmp(output.when_full) != 0) return true;
  return demangler(symbol.c_str(), options, append, &output) != 0;
}

std::string run(Demangler demangler, const std::string& symbol, int options) {
  Output output;
  return run_into(output, demangler, symbol, options) ? std::move(output.text) : "";
}

std::string_view without_compiler_suffix(std::string_view symbol) {
  for (const std::string_view suffix :
       {".cold", ".part.", ".isra.", ".constprop.", ".lto_priv.", ".llvm.", ".localalias", ".__uniq."}) {
    if (const size_t at = symbol.find(suffix); at > 0) symbol = symbol.substr(0, at);
  }
  return symbol;
}

// The items between the last pair of parentheses, unless the signature was cut short.
std::vector<std::string> parameters_of(std::string_view signature) {
  if (signature.size() >= kLongestOutput) return {};
  std::vector<std::string> parameters;
  size_t end = signature.rfind(')');
  int depth = 0;
  for (size_t at = end; end != std::string_view::npos && at-- > 0;) {
    const char letter = signature[at];
    if (depth == 0 && (letter == ',' || letter == '(')) {
      if (at + 1 < end)
        parameters.emplace_back(trim(signature.substr(at + 1, end - at - 1)).substr(0, kLongestName));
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
  FunctionName name;
  if (is_mangled(symbol) && symbol.size() <= kLongestSymbol) {
    // Rust's older scheme is also valid C++, so it goes first.
    name.qualified = run(rust_demangle_callback, symbol, DMGL_NO_OPTS);
    if (name.qualified.empty()) {
      name.qualified = run(cplus_demangle_v3_callback, symbol, DMGL_ANSI | DMGL_NO_RECURSE_LIMIT);
      name.parameters = parameters_of(run(cplus_demangle_v3_callback, symbol,
                                          DMGL_ANSI | DMGL_NO_RECURSE_LIMIT | DMGL_PARAMS | DMGL_RET_DROP));
      name.is_cpp = !name.qualified.empty();
    }
  }
  if (name.qualified.empty()) name.qualified = symbol;
  if (name.qualified.size() > kLongestName) name.qualified = name.qualified.substr(0, kLongestName) + "...";
  return name;
}

}  // namespace nfr
