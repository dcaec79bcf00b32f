#include "runtime/background.hpp"

namespace nfr::os {

ProcessId own_process_id() { return 0; }
void reserve_standard_streams() {}
void leave_program() {}
void answer_agent(int, const std::string&) {}
bool continue_in_background() { return false; }
void give_up_standard_output() {}
void give_up_standard_error() {}
bool termination_requested() { return false; }

}  // namespace nfr::os
