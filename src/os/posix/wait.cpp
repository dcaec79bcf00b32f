#include "runtime/host/wait.hpp"

#include <poll.h>

#include <algorithm>

#include "runtime/machine/clock.hpp"

namespace nfr::os {

void WaitSet::wait() {
  std::vector<pollfd> polled;
  polled.reserve(entries_.size());
  for (const Entry& entry : entries_) {
    const short events = entry.when == Ready::kToRead ? POLLIN : POLLOUT;
    polled.push_back({static_cast<int>(entry.handle), events, 0});
  }
  const Nanos left = std::clamp<Nanos>(deadline_ - monotonic_time(), 0, kHour);
  poll(polled.data(), polled.size(), static_cast<int>((left + kMillisecond - 1) / kMillisecond));
  ready_.clear();
  for (const pollfd& state : polled) {
    if (state.revents != 0) ready_.push_back(state.fd);
  }
}

}  // namespace nfr::os
