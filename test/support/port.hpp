#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <string_view>

#include "runtime/ids.hpp"

#define SKIP_ON_STUBS(reason) \
  if (nfr::test::kOnStubs) GTEST_SKIP() << "the all-stub port " reason

namespace nfr::test {

inline constexpr bool kOnStubs = std::string_view(NFR_OS) == "stub";

// The seam has no call for it, since the recorder asks only about other processes. 0 without /proc.
inline ProcessId own_process_id() {
  std::error_code error;
  const std::filesystem::path self = std::filesystem::read_symlink("/proc/self", error);
  return error ? 0 : std::stoll(self.string());
}

}  // namespace nfr::test
