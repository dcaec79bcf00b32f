#include "analysis/own_code.hpp"

#include <algorithm>

#include "utilities/text.hpp"

namespace nfr::analysis {
namespace {

using Words = std::initializer_list<std::string_view>;

bool starts_with_any(std::string_view text, Words starts) {
  return std::ranges::any_of(starts, [&](std::string_view start) { return text.starts_with(start); });
}

bool contains_any(std::string_view text, Words parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return text.find(part) < text.size(); });
}

bool is_runtime_module(std::string_view module) {
  return starts_with_any(
      module, {"libc.so",     "libc-2",      "libc.musl",   "libm.so",   "libpthread", "librt.so", "libdl.so",
               "ld-",         "ld64.so",     "libstdc++",   "libc++",    "libgcc_s",   "libstd-",  "libnfr",
               "libjemalloc", "libtcmalloc", "libmimalloc", "libjvm.so", "linux-vdso", "[vdso"});
}

bool is_runtime_function(std::string_view name) {
  // Rust writes `<Type as Trait>::method`, and the type says whose it is.
  name.remove_prefix(std::min(name.find_first_not_of("<&"), name.size()));
  return starts_with_any(name, {"[", "std::", "__", "operator new", "operator delete",
                                "core::", "alloc::", "hashbrown::", "pthread_"}) ||
         name == "_start";
}

// As xmalloc, zrealloc_usable and palloc0.
bool is_allocator_wrapper(std::string_view name) {
  const std::string lower = lowercase(name.substr(0, name.find_first_of("<:")));
  return contains_any(lower, {"malloc", "calloc", "realloc", "palloc", "strdup"});
}

bool is_library_file(std::string_view file) {
  return starts_with_any(file, {"/usr/include/", "/rustc/", "<frozen ", "<internal:"}) ||
         contains_any(file, {"/include/c++/", "/lib/ruby/"}) ||
         (contains_any(file, {"/lib/python"}) && !contains_any(file, {"-packages/"}));
}

}  // namespace

bool is_own_code(const Function& function, std::string_view file) {
  switch (function.kind) {
    case Function::Kind::kNative:
      return !is_runtime_module(function.module) && !is_runtime_function(function.name) &&
             !is_allocator_wrapper(function.name) && !is_library_file(file);
    case Function::Kind::kJvm: return !starts_with_any(function.name, {"java.", "javax.", "jdk.", "sun."});
    case Function::Kind::kPython:
    case Function::Kind::kRuby: return !is_library_file(function.module);
    case Function::Kind::kJavaScript: return !contains_any(function.name, {" node:"});
    default: return false;
  }
}

}  // namespace nfr::analysis
