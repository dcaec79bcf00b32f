#include "runtime/host/wait.hpp"

#include <algorithm>

#include "runtime/machine/clock.hpp"
#include "windows/system.hpp"

namespace nfr::os {

// The handles are processes and events that are reset by hand, so asking does not change them.
void WaitSet::wait() {
  constexpr Nanos kPollPeriod = 20 * kMillisecond;
  HANDLE handles[MAXIMUM_WAIT_OBJECTS];
  const size_t count = std::min(entries_.size(), std::size(handles));
  for (size_t i = 0; i < count; i++) handles[i] = reinterpret_cast<HANDLE>(entries_[i].handle);
  const DWORD timeout =
      to_timeout(std::min(deadline_ - monotonic_time(), count < entries_.size() ? kPollPeriod : kForever));
  ready_.clear();
  if (count == 0) {
    Sleep(timeout);
  } else if (WaitForMultipleObjects(static_cast<DWORD>(count), handles, FALSE, timeout) == WAIT_TIMEOUT &&
             count == entries_.size()) {
    return;
  }
  for (const Entry& entry : entries_) {
    if (WaitForSingleObject(reinterpret_cast<HANDLE>(entry.handle), 0) == WAIT_OBJECT_0)
      ready_.push_back(entry.handle);
  }
}

}  // namespace nfr::os
