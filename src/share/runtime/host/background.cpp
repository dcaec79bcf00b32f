#include "runtime/host/background.hpp"

namespace nfr::os {

ProcessId own_process_id() { return 0; }
void reserve_standard_streams() {}
void leave_program() {}
void answer_starter(int, const std::string&) {}
Result<std::optional<int>> split_off_recorder() { return FUNCTIONALITY_NOT_IMPLEMENTED; }
void prepare_to_attach() {}
void refuse_job_control_stops() {}
bool continue_in_background() { return false; }
void give_up_standard_output() {}
void give_up_standard_error() {}
bool termination_requested() { return false; }

}  // namespace nfr::os
