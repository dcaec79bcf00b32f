#pragma once

#include <string_view>

namespace nfr {

// The agent needs glibc 2.17. An older loader would end the program over it, and has its version in the name
// of its file, as in "/lib64/ld-2.12.so".
constexpr bool is_loader_too_old(std::string_view real_path) {
  constexpr std::string_view kPrefix = "ld-2.";
  real_path.remove_prefix(real_path.rfind('/') + 1);
  if (!real_path.starts_with(kPrefix)) return false;
  real_path.remove_prefix(kPrefix.size());
  const size_t digits = real_path.find('.');
  return digits == 1 || (digits == 2 && real_path < "17");
}

}  // namespace nfr
