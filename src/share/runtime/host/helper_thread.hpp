#pragma once

#include <system_error>
#include <thread>

#include "runtime/memory_reserve.hpp"
#include "runtime/shortage.hpp"
#include "utilities/result.hpp"

namespace nfr::os {

// For the calling thread: it takes no signals, and wakes as promptly as the system allows.
void prepare_helper_thread(const char* name);

// For work that cannot wait while the recorder's own thread is busy.
template <typename Work>
Status start_helper_thread(std::thread& thread, const char* name, Work work) {
  try {
    thread = std::thread([name, work] {
      prepare_helper_thread(name);
      try {
        work();
      } catch (const std::bad_alloc&) {
        note_memory_exhausted();
      }
    });
  } catch (const std::system_error& error) {
    // The system gives one error for a limit on tasks and for a stack that does not fit.
    constexpr uint64_t kStack = 1 << 20;
    if (may_allocate(kStack)) note_shortage(Shortage::kThreads);
    return Error{"cannot start a thread: " + error.code().message()};
  }
  return {};
}

}  // namespace nfr::os
