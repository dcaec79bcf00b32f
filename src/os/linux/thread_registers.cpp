#include "linux/thread_registers.hpp"

namespace nfr::os {

uint64_t pd_sampled_registers() { return 0; }
void pd_frame_from_sample(std::span<const uint64_t>, Frame&) {}
std::optional<StoppedThread> pd_read_stopped_thread(pid_t) { return std::nullopt; }
bool pd_repeat_call(pid_t, const StoppedThread&, Repeat) { return false; }

}  // namespace nfr::os
