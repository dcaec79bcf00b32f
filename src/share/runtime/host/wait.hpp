#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "utilities/time.hpp"

namespace nfr::os {

// Something that can become ready; a descriptor on POSIX.
using WaitHandle = intptr_t;
inline constexpr WaitHandle kNoHandle = -1;

// What one turn of the recorder's loop waits for. Each part adds to it, then asks what was ready.
class WaitSet {
 public:
  enum class Ready { kToRead, kToWrite };

  void add(WaitHandle handle, Ready when = Ready::kToRead) {
    if (handle != kNoHandle) entries_.push_back({handle, when});
  }
  void wake_by(Nanos time) { deadline_ = time < deadline_ ? time : deadline_; }
  Nanos deadline() const { return deadline_; }

  // Returns when a handle is ready or the earliest time has come, and perhaps sooner.
  void wait();

  // kNoHandle counts as ready, since only asking can tell.
  bool is_ready(WaitHandle handle) const {
    return handle == kNoHandle || std::find(ready_.begin(), ready_.end(), handle) != ready_.end();
  }

 private:
  struct Entry {
    WaitHandle handle;
    Ready when;
  };

  std::vector<Entry> entries_;
  std::vector<WaitHandle> ready_;
  Nanos deadline_ = kForever;
};

}  // namespace nfr::os
