#pragma once

#include "runtime/ids.hpp"
#include "utilities/hash_map.hpp"

namespace nfr::jfr {

// In a container a process has other ids for its threads than the recorder has.
class ThreadIds {
 public:
  ThreadIds() = default;
  // `inner` is the process's own id for itself.
  ThreadIds(ProcessId process, ProcessId inner) : process_(process), inner_process_(inner) {}

  bool differ() const { return process_ != inner_process_; }
  ProcessId inner_process() const { return inner_process_; }
  // A thread that has ended before it could be looked up keeps its inner id.
  ThreadId outer(ThreadId inner);
  // The id has been given to a new thread.
  void forget(ThreadId inner) { outer_.erase(static_cast<uint64_t>(inner)); }

 private:
  ProcessId process_ = 0;
  ProcessId inner_process_ = 0;
  HashMap<uint64_t, ThreadId> outer_;
  // Of the threads that lived at the last look.
  HashMap<uint64_t, ThreadId> inner_of_living_;
};

}  // namespace nfr::jfr
