#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace nfr {

struct FunctionName {
  // With its scopes and template arguments, without its parameters.
  std::string qualified;
  std::vector<std::string> parameters;
  bool is_cpp = false;
};

inline bool is_mangled(std::string_view symbol) {
  return symbol.starts_with("_Z") || symbol.starts_with("_R");
}

// For C, C++ and Rust. The copies and pieces that a compiler makes of a function, such as f.cold and
// f.isra.0, get the function's name. A name that is too long is shortened.
FunctionName demangle(std::string_view symbol);

}  // namespace nfr
