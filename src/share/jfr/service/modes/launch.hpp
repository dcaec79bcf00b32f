#pragma once

// What the two ways of launching a program share.

#include <cstdlib>

#include "runtime/program_end.hpp"
#include "utilities/result.hpp"
#include "utilities/text.hpp"

namespace nfr::jfr {

inline Error cannot_run(const std::string& program, const Error& error) {
  return {"cannot run " + printable(program) + ": " + error.message};
}

// nfr ends as its program did, but a recording that was not saved is no success.
inline os::ProgramEnd end_to_pass_on(const os::ProgramEnd& end, bool is_saved) {
  return !is_saved && end.exit_status == EXIT_SUCCESS ? os::ProgramEnd{EXIT_FAILURE} : end;
}

}  // namespace nfr::jfr
