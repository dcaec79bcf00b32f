#include "linux/thread_registers.hpp"

namespace nfr::os {

uint64_t pd_sampled_registers() { return 0; }
void pd_frame_from_sample(std::span<const uint64_t>, Frame&) {}
std::optional<StoppedThread> pd_read_stopped_thread(pid_t) { return std::nullopt; }
void pd_set_call_result(pid_t, long) {}

}  // namespace nfr::os
