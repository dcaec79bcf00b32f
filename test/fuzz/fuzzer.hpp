#pragma once

#include <cstdio>
#include <cstdlib>

#include "utilities/bytes.hpp"

namespace nfr::test {

// Each fuzzer defines it.
void fuzz(ByteSpan input);

inline void require(bool holds, std::string_view promise) {
  if (holds) return;
  std::fprintf(stderr, "broken: %.*s\n", static_cast<int>(promise.size()), promise.data());
  std::abort();
}

}  // namespace nfr::test

// NOLINTNEXTLINE(readability-identifier-naming, misc-definitions-in-headers): libFuzzer's name, once a
// program.
// NOLINTNEXTLINE: libFuzzer names it, and each program includes this once.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  nfr::test::fuzz({data, size});
  return 0;
}
