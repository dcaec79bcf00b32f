#include "symbols/demangler.hpp"

// Or libiberty declares a basename that clashes with the C library's.
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#include <csetjmp>

namespace nfr {
namespace {

// The demangler's stack grows with the symbol.
constexpr size_t kMaxSymbolLength = 8192;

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
    if (whole.text.append(part, size).size() >= kMaxSignatureLength) std::longjmp(whole.when_full, 1);
  };
  if (setjmp(output.when_full) != 0) return true;
  return demangler(symbol.c_str(), options, append, &output) != 0;
}

std::string run(Demangler demangler, const std::string& symbol, int options) {
  Output output;
  return run_into(output, demangler, symbol, options) ? std::move(output.text) : "";
}

}  // namespace

Demangled run_demangler(const std::string& symbol) {
  if (symbol.size() > kMaxSymbolLength) return {};
  // Rust's older scheme is also valid C++, so it goes first.
  if (std::string rust = run(rust_demangle_callback, symbol, DMGL_NO_OPTS); !rust.empty())
    return {std::move(rust)};
  constexpr int kOptions = DMGL_ANSI | DMGL_NO_RECURSE_LIMIT;
  return {run(cplus_demangle_v3_callback, symbol, kOptions),
          run(cplus_demangle_v3_callback, symbol, kOptions | DMGL_PARAMS | DMGL_RET_DROP)};
}

}  // namespace nfr
