#pragma once

#include <algorithm>
#include <utility>

#include "utilities/time.hpp"

namespace nfr::jfr {

// Spares a search for new processes while the system's count of creations stands still. The count moves when
// a fork begins, and the child is listed only when it is done, so one more search is due a while later.
class CreationGate {
 public:
  static constexpr Nanos kLongestFork = 100 * kMillisecond;

  bool is_due(uint64_t creations) const { return creations != creations_ || last_search_ < settled_; }
  void on_search(uint64_t creations, Nanos now) {
    if (std::exchange(creations_, creations) != creations) settled_ = now + kLongestFork;
    last_search_ = now;
  }
  // 0 before the first.
  Nanos last_search() const { return last_search_; }
  void search_again() { settled_ = std::max(settled_, last_search_ + 1); }

 private:
  uint64_t creations_ = 0;
  Nanos last_search_ = 0;
  Nanos settled_ = 0;
};

}  // namespace nfr::jfr
