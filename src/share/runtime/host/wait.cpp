#include "runtime/host/wait.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

#include "runtime/machine/clock.hpp"

namespace nfr::os {

// Cannot watch handles, so it naps and calls them all ready.
void WaitSet::wait() {
  const Nanos nap = std::min(deadline_ - monotonic_time(), 20 * kMillisecond);
  std::this_thread::sleep_for(std::chrono::nanoseconds(nap));
  ready_.clear();
  for (const Entry& entry : entries_) ready_.push_back(entry.handle);
}

}  // namespace nfr::os
