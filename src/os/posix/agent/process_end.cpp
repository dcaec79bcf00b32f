// Tells the recorder how much CPU time the process has used. Its parent usually frees it before the recorder
// can ask.

#include "posix/agent/libc.hpp"
#include "posix/agent/process_state.hpp"
#include "posix/agent/system.hpp"

namespace nfr::agent_port {
namespace {

[[gnu::destructor]] void report_cpu_time() {
  if (!agent::is_recording() || !may_make(Calls::kThreads) || !owns_agent_state()) return;
  const ErrnoKeeper errno_keeper;
  agent::on_process_end(read_process_time());
}

}  // namespace
}  // namespace nfr::agent_port

// Under another name, since a function that is declared not to return gets no tail call.
NFR_EXPORT void exit_wrapper(int status) __asm__("_exit");
NFR_EXPORT void exit_wrapper(int status) {
  nfr::agent_port::report_cpu_time();
  nfr::agent_port::libc().exit_at_once(status);
}
