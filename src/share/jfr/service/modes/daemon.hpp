#pragma once

#include "jfr/dcmd/options.hpp"
#include "jfr/process/scope_request.hpp"
#include "jfr/service/console.hpp"

namespace nfr::jfr {

// `nfr daemon`: stays in the foreground until it is told to end, or its control group is removed. False if
// what was due at its end could not be written.
Result<bool> run_daemon(const ScopeRequest& scope, const dcmd::StartUp& start_up, Console& console);

}  // namespace nfr::jfr
