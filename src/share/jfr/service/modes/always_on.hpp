#pragma once

// The recorder that -XX:StartFlightRecording asks for. It takes JFR.* commands, and stays for as long as any
// process of its tree does.

#include "jfr/dcmd/options.hpp"
#include "jfr/service/console.hpp"
#include "runtime/ids.hpp"
#include "runtime/program_end.hpp"

namespace nfr::jfr {

// As the program's parent. It fails only if the program has not run, and else gives the end that nfr should
// pass on. If descendants outlive the program, this process ends so at once, and a copy of it returns later.
Result<os::ProgramEnd> launch_always_on(const std::string& path, const std::vector<std::string>& program,
                                        const dcmd::StartUp& start_up, Console& console);

// For the agent that has started this recorder. On failure nothing is left, and the agent is not yet
// answered.
Status serve_agent(ProcessId process, bool has_hooks, const dcmd::StartUp& start_up, Console& console);

// For a process that asks for recordings, and has a recorder already.
Status add_to_running_recorder(ProcessId process, const dcmd::StartUp& start_up, Console& console);

}  // namespace nfr::jfr
