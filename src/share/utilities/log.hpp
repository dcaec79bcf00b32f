#pragma once

// What the recorder decides and why, for bug reports. NFR_LOG=debug sends it to standard error, and
// NFR_LOG=debug:FILE appends it to a file.

#include <fmt/format.h>

#include <string_view>

#include "utilities/result.hpp"

namespace nfr {

// Once, before any thread starts, with the variable's value.
Status open_log(std::string_view setting);
bool is_logging();
void write_log(std::string_view text);

template <typename... Values>
void log_debug(fmt::format_string<Values...> format, Values&&... values) {
  if (is_logging()) write_log(fmt::format(format, std::forward<Values>(values)...));
}

void report_broken_invariant(const char* condition, const char* file, int line);

}  // namespace nfr

// Under NFR_ASSERT=1, as in all tests, a false condition aborts. Otherwise it is logged, and the recording
// goes on. So the tests check the very build that users run.
#define NFR_ASSERT(condition) \
  ((condition) ? static_cast<void>(0) : ::nfr::report_broken_invariant(#condition, __FILE__, __LINE__))
