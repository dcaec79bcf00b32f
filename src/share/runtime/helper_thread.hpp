#pragma once

#include <system_error>
#include <thread>

#include "utilities/result.hpp"

namespace nfr::os {

// The calling thread takes no signals from now on.
void block_signals();
// For the calling thread: it takes no signals, and wakes as promptly as the system allows.
void prepare_helper_thread(const char* name);

// For work that cannot wait while the recorder's own thread is busy.
template <typename Work>
Status start_helper_thread(std::thread& thread, const char* name, Work work) {
  try {
    thread = std::thread([name, work] {
      prepare_helper_thread(name);
      work();
    });
  } catch (const std::system_error& error) {
    return Error{"cannot start a thread: " + error.code().message()};
  }
  return {};
}

}  // namespace nfr::os
