#pragma once

#include "analysis/stack_store.hpp"

namespace nfr::analysis {

// Finds the threads that slept in one and the same place nearly all of their time, and not for a lock. It
// goes by the wall-clock samples of the whole recording, so that no filter changes the answer.
class IdleThreads {
 public:
  // Chunks come in their order.
  Status add(const consumer::Chunk& chunk);
  std::set<ThreadIdentity::Key> find() const;

 private:
  struct Times {
    double all = 0;
    std::map<StackId, double> asleep;
  };

  bool waits_for_lock(StackId stack) const;

  StackStore stacks_;
  std::map<ThreadIdentity::Key, Times> threads_;
};

}  // namespace nfr::analysis
