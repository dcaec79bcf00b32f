#pragma once

// What `nfr doctor` needs to try the port on its own thread.

#include <functional>

#include "runtime/cpu/top_frame.hpp"
#include "utilities/result.hpp"

namespace nfr::os {

// Interrupts the calling thread as a sampler would, and shows `visit` its context while it stands still.
Status interrupt_self(const std::function<void(const ThreadContext&)>& visit);

// Runs `work` with memory faults going to ThreadCrashProtection.
Status with_fault_handler(const std::function<void()>& work);

}  // namespace nfr::os
